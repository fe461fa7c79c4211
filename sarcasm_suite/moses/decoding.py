"""Beam search and sampling. Each returns, for every dialogue, explanations as token ids that start with the prompt.

The search gives the text of transformers' ``generate()`` with ``early_stopping``. That one makes several passes over
the whole vocabulary for every beam, finished or not, which takes a quarter of the time and which no hook avoids.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor

from sarcasm_suite.metrics.explanations import rouge
from sarcasm_suite.moses.decoder_step import DecoderStep

_LEAST_CHANCE = 0.02


@dataclass(frozen=True)
class Search:
    """How explanations are searched for."""

    beams: int
    max_tokens: int
    no_repeat_ngram: int
    length_penalty: float


def beam_search(step: DecoderStep, prompt: Sequence[int], search: Search) -> list[list[list[int]]]:
    """A dialogue is finished once ``beams`` hypotheses have ended. They are returned best first."""
    beams, end = search.beams, step.bart.config.eos_token_id
    ended: list[list[tuple[float, list[int]]]] = [[] for _ in step.owners]
    log_chances = _first_token(step, prompt)
    scores = log_chances.new_zeros(len(ended), 1)  # [unfinished dialogue, beam]
    for length in range(1, search.max_tokens + 1):
        _forbid_repeats(log_chances, step.sequences, search.no_repeat_ngram)
        best, tokens = log_chances.topk(2 * beams)  # twice as many, so that enough go on if some end
        totals, picks = (best.unflatten(0, scores.shape) + scores[..., None]).flatten(1).topk(2 * beams)
        first_rows = torch.arange(0, scores.numel(), scores.shape[1], device=scores.device)
        parents, tokens = first_rows[:, None] + picks // (2 * beams), tokens.view(len(scores), -1).gather(1, picks)
        stops, owners = (tokens == end) | (length == search.max_tokens), step.owners[first_rows].tolist()
        for row, rank in stops[:, :beams].nonzero().tolist():
            ids = [*step.sequences[parents[row, rank]].tolist(), int(tokens[row, rank])]
            ended[owners[row]].append((float(totals[row, rank]) / length**search.length_penalty, ids))
        going = [row for row, owner in enumerate(owners) if len(ended[owner]) < beams]
        if not going:
            break
        ranks = stops[going].byte().argsort(stable=True)[:, :beams]
        scores, parents, tokens = (each[going].gather(1, ranks) for each in (totals, parents, tokens))
        log_chances = step(parents.flatten(), tokens.flatten())
    return [[ids for _, ids in sorted(own, reverse=True)[:beams]] for own in ended]


def sample(step: DecoderStep, prompt: Sequence[int], number: int, max_tokens: int) -> list[list[list[int]]]:
    """Draws from the tokens whose probability is over 2 %. Samples share a row for as long as they agree.

    Every dialogue gets the same evenly spread random numbers, so its samples depend on neither batch nor seed.
    """
    found: list[list[list[int]]] = [[] for _ in step.owners]
    order = torch.rand(max_tokens, number, generator=torch.Generator().manual_seed(0)).argsort()
    log_chances = _first_token(step, prompt)
    rows, places = torch.cartesian_prod(step.owners, torch.arange(number, device=log_chances.device)).T
    for length, draws in enumerate(((order + 0.5) / number).to(rows.device), 1):
        best, options = log_chances.topk(min(round(1 / _LEAST_CHANCE), log_chances.shape[1]))
        chances = best.exp()
        totals = (chances * (chances >= chances[:, :1].clamp_max(_LEAST_CHANCE))).cumsum(1)[rows]
        tokens = options[rows, (totals < draws[places, None] * totals[:, -1:]).sum(1)]
        stops = (tokens == step.bart.config.eos_token_id) | (length == max_tokens)
        for row, token in zip(rows[stops].tolist(), tokens[stops].tolist(), strict=True):
            found[int(step.owners[row])].append([*step.sequences[row].tolist(), token])
        if stops.all():
            break
        distinct, rows = torch.column_stack([rows, tokens])[~stops].unique(dim=0, return_inverse=True)
        log_chances, places = step(*distinct.T), places[~stops]
    return found


def _first_token(step: DecoderStep, prompt: Sequence[int]) -> Tensor:
    """An explanation isn't empty."""
    log_chances = step.start(prompt)
    log_chances[:, step.bart.config.eos_token_id] = -torch.inf
    return log_chances


def _forbid_repeats(log_chances: Tensor, sequences: Tensor, size: int) -> None:
    if 0 < size <= sequences.shape[1]:
        grams, opening = sequences.unfold(1, size, 1), sequences[:, None, sequences.shape[1] - size + 1 :]
        row, place = (grams[..., :-1] == opening).all(-1).nonzero().T
        log_chances[row, grams[row, place, -1]] = -torch.inf


def most_agreed(samples: Sequence[str]) -> str:
    """Minimum Bayes risk: the sample with the highest ROUGE against the others. Ties go to the earlier one."""
    support = [0.0] * len(samples)
    for first, second in combinations(range(len(samples)), 2):
        agreement = sum(rouge(samples[first], samples[second]))
        support[first] += agreement
        support[second] += agreement
    return samples[support.index(max(support))]

"""Beam search and sampling. Each returns, for every dialogue, explanations as token ids that start with the prompt.

The search gives the text of transformers' ``generate()`` with ``early_stopping``. That one makes several passes over
the whole vocabulary for every beam, finished or not, which takes a quarter of the time and which no hook avoids.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Protocol

import torch
from torch import Tensor

from sarcasm_suite.errors import SarcasmError, at_least, unknown
from sarcasm_suite.metrics.explanations import rouge

LEAST_CHANCE = 0.02


@dataclass(frozen=True)
class Search:
    """How explanations are searched for. These are the keys of ``--decoding``."""

    beams: int
    max_tokens: int
    no_repeat_ngram: int
    length_penalty: float
    consensus: int = 0
    min_tokens: int = 1

    def changed(self, given: Mapping[str, Any]) -> "Search":
        """Asking for beams switches a model's consensus off."""
        for name, value in given.items():
            if name not in vars(self):
                raise unknown("decoding option", name, vars(self))
            if isinstance(value, bool) or not isinstance(value, int | float if name == "length_penalty" else int):
                raise SarcasmError(
                    f"decoding.{name} is a {'whole ' * (name != 'length_penalty')}number, not {value!r}."
                )
        new = replace(replace(self, consensus=0) if "beams" in given else self, **given)
        at_least(1)(beams=new.beams, min_tokens=new.min_tokens)
        at_least(0)(consensus=new.consensus, no_repeat_ngram=new.no_repeat_ngram)
        at_least(new.min_tokens)(max_tokens=new.max_tokens)
        return new


class Step(Protocol):
    """A decoder that holds one row for each hypothesis, in the order of the dialogues."""

    end: int  # the token
    owners: Tensor  # [row]: each row's dialogue
    sequences: Tensor  # [row, token]

    def start(self, prompt: Sequence[int]) -> Tensor:
        """Log-probabilities, [dialogue, vocabulary], of the token after the prompt."""

    def __call__(self, parents: Tensor, tokens: Tensor) -> Tensor:
        """Continue the rows ``parents`` by ``tokens``, and forget the rest. Returns [row, vocabulary]."""


def candidates(step: Step, prompt: Sequence[int], search: Search) -> list[list[list[int]]]:
    """The samples, or the best beam."""
    if search.consensus:
        return sample(step, prompt, search)
    return [own[:1] for own in beam_search(step, prompt, search)]


def beam_search(step: Step, prompt: Sequence[int], search: Search) -> list[list[list[int]]]:
    """A dialogue is finished once ``beams`` hypotheses have ended. They are returned best first."""
    beams, end = search.beams, step.end
    ended: list[list[tuple[float, list[int]]]] = [[] for _ in step.owners]
    log_chances = step.start(prompt)
    scores = log_chances.new_zeros(len(ended), 1)  # [unfinished dialogue, beam]
    for length in range(1, search.max_tokens + 1):
        _forbid_ending(log_chances, end, length, search)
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


def sample(step: Step, prompt: Sequence[int], search: Search) -> list[list[list[int]]]:
    """Draws from the tokens whose probability is over 2 %. Samples share a row for as long as they agree.

    Every dialogue gets the same evenly spread random numbers, so its samples depend on neither batch nor seed.
    """
    number, max_tokens = search.consensus, search.max_tokens
    found: list[list[list[int]]] = [[] for _ in step.owners]
    order = torch.rand(max_tokens, number, generator=torch.Generator().manual_seed(0)).argsort()
    log_chances = step.start(prompt)
    rows, places = torch.cartesian_prod(step.owners, torch.arange(number, device=log_chances.device)).T
    for length, draws in enumerate(((order + 0.5) / number).to(rows.device), 1):
        _forbid_ending(log_chances, step.end, length, search)
        best, options = log_chances.topk(min(round(1 / LEAST_CHANCE), log_chances.shape[1]))
        chances = best.exp()
        totals = (chances * (chances >= chances[:, :1].clamp_max(LEAST_CHANCE))).cumsum(1)[rows]
        tokens = options[rows, (totals < draws[places, None] * totals[:, -1:]).sum(1)]
        stops = (tokens == step.end) | (length == max_tokens)
        for row, token in zip(rows[stops].tolist(), tokens[stops].tolist(), strict=True):
            found[int(step.owners[row])].append([*step.sequences[row].tolist(), token])
        if stops.all():
            break
        distinct, rows = torch.column_stack([rows, tokens])[~stops].unique(dim=0, return_inverse=True)
        log_chances, places = step(*distinct.T), places[~stops]
    return found


def _forbid_ending(log_chances: Tensor, end: int, length: int, search: Search) -> None:
    if length <= search.min_tokens:
        log_chances[:, end] = -torch.inf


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

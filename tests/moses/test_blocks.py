"""The blocks against the paper's equations, worked out in NumPy one example at a time."""

import numpy as np
import pytest
import torch

from sarcasm_suite.moses import GIF, MAF, MCA2, Modality, Spotlight
from sarcasm_suite.nn.blocks import align
from sarcasm_suite.nn.fusions import FUSIONS

WIDTH, WIDTHS, LENGTHS = 6, {"audio": 3, "video": 4}, (5, 3)
MASK = torch.arange(5) < torch.tensor(LENGTHS)[:, None]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def matrix(linear):
    return linear.weight.detach().numpy().T


def scrambled(module):
    torch.manual_seed(1)
    for weight in module.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return module


def inputs(audio=(True, True), video=(True, True)):
    torch.manual_seed(0)
    present = {"audio": torch.tensor(audio), "video": torch.tensor(video)}
    return torch.randn(2, 5, WIDTH), {
        name: Modality(torch.randn(2, 5, width) * present[name][:, None, None], present[name])
        for name, width in WIDTHS.items()
    }


def mca2(block, H, M):
    Wq, Wk, Wv = np.split(matrix(block.qkv), 3, axis=1)
    Uk, Uv = np.split(matrix(block.context), 2, axis=1)
    (Wk1, Wk2), (Wv1, Wv2) = np.split(matrix(block.key_gate), 2), np.split(matrix(block.value_gate), 2)
    q, k, v = H @ Wq, H @ Wk, H @ Wv  # (1)
    lambda_k, lambda_v = sigmoid(k @ Wk1 + M @ Uk @ Wk2), sigmoid(v @ Wv1 + M @ Uv @ Wv2)  # (3)
    k, v = (1 - lambda_k) * k + lambda_k * (M @ Uk), (1 - lambda_v) * v + lambda_v * (M @ Uv)  # (2)
    weights = np.exp(q @ k.T / np.sqrt(WIDTH))
    return weights / weights.sum(1, keepdims=True) @ v


def gate(linear, x):
    return sigmoid(x @ matrix(linear) + linear.bias.detach().numpy())


def gated(branch, H, attended):
    return gate(branch.gif.gate, np.hstack([H, attended])) * attended  # (4)


def examples(output, text, modalities):
    for row, length in enumerate(LENGTHS):
        yield [each[row, :length].detach().numpy() for each in (output, text, *(m.values for m in modalities.values()))]


def test_mca2_follows_equations_1_to_3():
    block, (text, modalities) = scrambled(MCA2(WIDTH, 3, WIDTH)), inputs()
    for output, H, A, _ in examples(block(text, modalities["audio"].values, MASK), text, modalities):
        np.testing.assert_allclose(output, mca2(block, H, A), atol=1e-5)


def test_gif_follows_equations_4_and_5():
    block, text, other = scrambled(GIF(WIDTH)), torch.randn(2, 5, WIDTH), torch.randn(2, 5, WIDTH)
    output = block(text, other, torch.tensor([[True], [False]])).detach().numpy()
    H, Ha = text[0].numpy(), other[0].numpy()
    np.testing.assert_allclose(output[0], H + gate(block.gate, np.hstack([H, Ha])) * Ha, atol=1e-6)
    np.testing.assert_array_equal(output[1], text[1])


def test_maf_adds_both_gated_terms():
    block, (text, modalities) = scrambled(MAF(WIDTH, WIDTHS)), inputs()
    a, v = block.text_led["audio"], block.text_led["video"]
    for output, H, A, V in examples(block(text, MASK, modalities), text, modalities):
        expected = H + gated(a, H, mca2(a.attention, H, A)) + gated(v, H, mca2(v.attention, H, V))
        np.testing.assert_allclose(output, expected, atol=1e-5)


def test_spotlight_follows_equation_6_with_the_vectors_that_each_dialogue_has():
    block, (text, modalities) = scrambled(Spotlight(WIDTH, WIDTHS)), inputs(video=(True, False))
    for row, (output, H, A, V) in enumerate(examples(block(text, MASK, modalities), text, modalities)):
        Ta, Tv = (gated(b, H, mca2(b.attention, H, M)) for b, M in zip(block.text_led.values(), (A, V), strict=True))
        tA, tV = (
            gated(b, H, mca2(b.attention, M, H)) for b, M in zip(block.modality_led.values(), (A, V), strict=True)
        )
        vectors = {"Ta": H + Ta, "tA": H + tA}
        if row == 0:
            vectors |= {"Tv": H + Tv, "tV": H + tV, "Tav": H + Ta + Tv, "tAv": H + tA + Tv, "taV": H + Ta + tV}
        expected = gate(block.text_gate, H) * H + sum(gate(block.gates[name], X) * X for name, X in vectors.items())
        np.testing.assert_allclose(output, expected, atol=1e-4)


@pytest.mark.parametrize("name", FUSIONS)
def test_fusion_starts_near_the_identity_and_leaves_a_dialogue_without_clips_alone(name):
    text, modalities = inputs(audio=(True, False), video=(True, False))
    output = FUSIONS[name](WIDTH, WIDTHS)(text, MASK, modalities)
    assert 0 < (output[0] - text[0]).norm() / text[0].norm() < 0.05
    assert torch.equal(scrambled(FUSIONS[name](WIDTH, WIDTHS))(text, MASK, modalities)[1], text[1])


def test_align_averages_what_each_token_overlaps():
    frames = torch.tensor([[1.0, 3, 5, 7], [2, 4, 99, 99]])[..., None]
    frame_mask, token_mask = torch.arange(4) < torch.tensor([[4], [2]]), torch.arange(3) < torch.tensor([[2], [3]])
    assert align(frames, frame_mask, token_mask)[..., 0].tolist() == [[2, 6, 0], [2, 3, 4]]

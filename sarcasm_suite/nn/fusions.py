"""The ways of fusing audio and video into the text: the rows of the MOSES paper's table 3.

Every fusion, ours or a user's, is an ``nn.Module`` with this signature::

    __init__(width: int, modality_widths: dict[str, int])
    forward(text: Tensor, mask: Tensor, modalities: dict[str, Modality]) -> Tensor

``text`` and the result are [batch, token, width], and ``mask`` marks the real tokens. ``modalities`` has those of
``modality_widths`` that some dialogue in the batch has, and is never empty.
"""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sarcasm_suite._utils.classes import class_path, import_class
from sarcasm_suite.errors import unknown
from sarcasm_suite.nn.blocks import GIF, MCA2, NEARLY_SHUT, Gate, attend

_KNOWN_IN = (__name__, "sarcasm_suite.moses", "sarcasm_suite.moses.fusion")


class Modality(NamedTuple):
    """A clip at the text's length.

    Attributes:
        values: Its features, as [batch, token, feature]. They are zero for padding and for dialogues that lack it.
        present: Whether each dialogue of the batch has it.
    """

    values: Tensor
    present: Tensor


def _quiet(in_width: int, width: int) -> nn.Linear:
    """A projection that starts near zero."""
    linear = nn.Linear(in_width, width, bias=False)
    nn.init.normal_(linear.weight, std=0.02 / math.sqrt(in_width))
    return linear


class Concatenation(nn.Module):
    """A linear layer over T ⊕ A ⊕ V, as the sum of its blocks. The text's block starts as the identity.

    Args:
        width: The text's features.
        modality_widths: Those of each other modality, by its name.
    """

    def __init__(self, width: int, modality_widths: Mapping[str, int]) -> None:
        super().__init__()
        self.text = _quiet(width, width)
        self.others = nn.ModuleDict({name: _quiet(own, width) for name, own in modality_widths.items()})

    def forward(self, text: Tensor, mask: Tensor, modalities: Mapping[str, Modality]) -> Tensor:
        any_present = torch.stack([each.present for each in modalities.values()]).any(0)[:, None, None]
        return text + any_present * self.text(text) + sum(self.others[n](m.values) for n, m in modalities.items())


class DotProduct(nn.Module):
    """Cross-modal attention: the text gives the queries, and a modality the keys and values.

    Args:
        width: The text's features.
        modality_widths: Those of each other modality, by its name.
    """

    def __init__(self, width: int, modality_widths: Mapping[str, int]) -> None:
        super().__init__()
        self.query = nn.ModuleDict({name: nn.Linear(width, width, bias=False) for name in modality_widths})
        self.key = nn.ModuleDict({name: nn.Linear(own, width, bias=False) for name, own in modality_widths.items()})
        self.value = nn.ModuleDict({name: _quiet(own, width) for name, own in modality_widths.items()})

    def forward(self, text: Tensor, mask: Tensor, modalities: Mapping[str, Modality]) -> Tensor:
        return text + sum(
            attend(self.query[name](text), self.key[name](values), self.value[name](values), mask)
            for name, (values, _) in modalities.items()
        )


class UngatedMCA2(nn.Module):
    """MCA2 with the text as primary, added to the text without GIF.

    Args:
        width: The text's features.
        modality_widths: Those of each other modality, by its name.
    """

    def __init__(self, width: int, modality_widths: Mapping[str, int]) -> None:
        super().__init__()
        self.attention = nn.ModuleDict({name: MCA2(width, own, width) for name, own in modality_widths.items()})
        self.output = nn.ModuleDict({name: _quiet(width, width) for name in modality_widths})

    def forward(self, text: Tensor, mask: Tensor, modalities: Mapping[str, Modality]) -> Tensor:
        return text + sum(
            self.output[name](self.attention[name](text, values, mask)) * present[:, None, None]
            for name, (values, present) in modalities.items()
        )


class GatedAttention(nn.Module):
    """MCA2 between the text and one modality, through a GIF gate: the term g ⊙ H_m."""

    def __init__(self, width: int, modality_width: int, text_leads: bool) -> None:
        super().__init__()
        self.text_leads = text_leads
        self.attention = MCA2(width, modality_width, width) if text_leads else MCA2(modality_width, width, width)
        self.gif = GIF(width)

    def forward(self, text: Tensor, mask: Tensor, modality: Modality) -> Tensor:
        primary, context = (text, modality.values) if self.text_leads else (modality.values, text)
        return self.gif.term(text, self.attention(primary, context, mask), modality.present[:, None])


class MAF(nn.Module):
    """MCA2 and GIF with the text as primary: H + g_a ⊙ H_a + g_v ⊙ H_v.

    Args:
        width: The text's features.
        modality_widths: Those of each other modality, by its name.
    """

    def __init__(self, width: int, modality_widths: Mapping[str, int]) -> None:
        super().__init__()
        self.text_led = nn.ModuleDict({name: GatedAttention(width, own, True) for name, own in modality_widths.items()})

    def forward(self, text: Tensor, mask: Tensor, modalities: Mapping[str, Modality]) -> Tensor:
        return text + sum(self.text_led[name](text, mask, modality) for name, modality in modalities.items())


class Spotlight(nn.Module):
    """Modality Spotlight and the final GIF (equation 6).

    A capital marks the primary modality. The four gated terms (Ta, tA, Tv, tV) are computed once, and each of the
    seven vectors is the text plus one or two of them. A dialogue that lacks a modality lacks the vectors that
    need it, and one with neither passes through unchanged.

    Args:
        width: The text's features.
        modality_widths: Those of each other modality, by its name.
    """

    # For each vector, its terms: (modality, whether the text leads).
    VECTORS: Mapping[str, tuple[tuple[str, bool], ...]] = {
        "Ta": (("audio", True),),
        "tA": (("audio", False),),
        "Tv": (("video", True),),
        "tV": (("video", False),),
        "Tav": (("audio", True), ("video", True)),
        "tAv": (("audio", False), ("video", True)),
        "taV": (("audio", True), ("video", False)),
    }

    def __init__(self, width: int, modality_widths: Mapping[str, int]) -> None:
        super().__init__()
        self.text_led, self.modality_led = (
            nn.ModuleDict({name: GatedAttention(width, own, leads) for name, own in modality_widths.items()})
            for leads in (True, False)
        )
        vectors = [key for key, terms in self.VECTORS.items() if all(name in modality_widths for name, _ in terms)]
        # Equation 6 has no residual: g_t starts near 1, and the other gates share what is left of 1.
        self.text_gate = Gate(width, width, -NEARLY_SHUT)
        self.gates = nn.ModuleDict({key: Gate(width, width, NEARLY_SHUT - math.log(len(vectors))) for key in vectors})

    def forward(self, text: Tensor, mask: Tensor, modalities: Mapping[str, Modality]) -> Tensor:
        terms = {
            (name, leads): (self.text_led if leads else self.modality_led)[name](text, mask, modality)
            for name, modality in modalities.items()
            for leads in (True, False)
        }
        fused = self.text_gate(text) * text
        for key, gate in self.gates.items():
            if all(term in terms for term in self.VECTORS[key]):
                vector = sum((terms[term] for term in self.VECTORS[key]), text)
                present = torch.stack([modalities[name].present for name, _ in self.VECTORS[key]]).all(0)
                fused = torch.addcmul(fused, gate(vector), vector if present.all() else vector * present[:, None, None])
        any_present = torch.stack([modality.present for modality in modalities.values()]).any(0)
        return torch.where(any_present[:, None, None], fused, text)


FUSIONS: dict[str, type[nn.Module]] = {
    "concat": Concatenation,
    "dot-product": DotProduct,
    "mca2": UngatedMCA2,
    "maf": MAF,
    "spotlight": Spotlight,
}


def fusion_name(fusion: str | nn.Module) -> str:
    """One of ``FUSIONS``, or the import path of a class from outside the package."""
    if isinstance(fusion, nn.Module):
        fusion = class_path(type(fusion))
    for name, ours in FUSIONS.items():
        if fusion in (name, *(f"{module}.{ours.__name__}" for module in _KNOWN_IN)):
            return name
    if not re.fullmatch(r"\w+(\.\w+)+", fusion):
        raise unknown("fusion", fusion, FUSIONS)
    return fusion


def fusion_class(name: str) -> type[nn.Module]:
    """A fusion by the name that ``fusion_name`` gave it."""
    return FUSIONS.get(name) or import_class(name, nn.Module, "fusion")

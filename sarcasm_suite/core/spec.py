"""What a model took from its data and its pretrained networks. With its options, that rebuilds it offline."""

from dataclasses import asdict, dataclass, field

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.nn import TextDescription
from sarcasm_suite.nn.bases import Base


@dataclass(kw_only=True)
class Spec:
    """What a model learnt of its data. A subclass adds fields, whose values JSON must be able to hold.

    Attributes:
        text: The text network's config and tokenizer, or None if the model reads no text.
        base: The pretrained network under the adapters.
        modalities: What it reads beside the text, by name.
        sample: Whether it has seen only the made-up sample.
        trained_on: A digest of each training text.
    """

    text: TextDescription | None = None
    base: Base | None = None
    modalities: dict[str, JsonObject] = field(default_factory=dict)
    sample: bool = False
    trained_on: list[str] = field(default_factory=list)

    def plain(self) -> JsonObject:
        return {name: value for name, value in asdict(self).items() if value is not None}

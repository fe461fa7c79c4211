"""What a model took from its data and its pretrained networks. With its options, that rebuilds it offline."""

from dataclasses import asdict, dataclass, field

from sarcasm_suite._utils.json_types import JsonObject
from sarcasm_suite.nn import TextDescription
from sarcasm_suite.nn.bases import Base


@dataclass(kw_only=True)
class Spec:
    text: TextDescription | None = None
    base: Base | None = None  # the pretrained network under the adapters
    modalities: dict[str, JsonObject] = field(default_factory=dict)  # beside the text
    sample: bool = False  # whether it has seen only the made-up sample
    trained_on: list[str] = field(default_factory=list)  # a digest of each training text

    def plain(self) -> JsonObject:
        return {name: value for name, value in asdict(self).items() if value is not None}

"""A classifier from sarcasm-suite, for transformers. An export carries this file, so it imports nothing of ours."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModel, PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput


class TurnClassifierConfig(PretrainedConfig):
    model_type = "turn-classifier"

    def __init__(self, backbone: dict[str, Any] | None = None, **options: Any) -> None:
        self.backbone = backbone
        super().__init__(**options)


class TurnClassifier(PreTrainedModel):
    """Classifies the first token's vector beside the mean of the turn's, whose ``token_type_ids`` are 1."""

    config_class = TurnClassifierConfig

    def __init__(self, config: TurnClassifierConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(AutoConfig.for_model(**config.backbone or {}))
        self.encoder.pooler = None
        self.output = torch.nn.Linear(2 * self.encoder.config.hidden_size, len(config.id2label or ()))
        self.post_init()

    def forward(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor
    ) -> SequenceClassifierOutput:
        hidden = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        turn = (hidden * token_type_ids[..., None]).sum(1) / token_type_ids.sum(1, keepdim=True).clamp_min(1)
        return SequenceClassifierOutput(logits=self.output(torch.cat([hidden[:, 0], turn], dim=1)))

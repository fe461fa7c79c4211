"""A text encoder in ONNX Runtime, with its linear layers in int8."""

from pathlib import Path
from weakref import WeakValueDictionary

import torch
from torch import Tensor, nn
from transformers import PretrainedConfig
from transformers.modeling_outputs import BaseModelOutput

FILE = "encoder.onnx"

_loaded: "WeakValueDictionary[tuple[Path, int], OnnxEncoder]" = WeakValueDictionary()


def is_like_bert(config: PretrainedConfig) -> bool:
    """Tell whether ``bert_graph.py`` can build this encoder. Any other is traced."""
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta")
        and config.hidden_act == "gelu"
        and not config.is_decoder
    )


def open_encoder(folder: Path, config: PretrainedConfig) -> "OnnxEncoder":
    """Return the conversion in ``folder``. Models that have the same one share it, for as long as any is in use."""
    key = (folder.absolute(), torch.get_num_threads())
    if (encoder := _loaded.get(key)) is None:
        encoder = _loaded[key] = OnnxEncoder(folder, config)
    return encoder


class OnnxEncoder(nn.Module):
    """Answers as the transformers model that it was converted from."""

    def __init__(self, folder: Path, config: PretrainedConfig) -> None:
        import onnxruntime

        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
        options.add_session_config_entry("session.force_spinning_stop", "1")  # the next model needs the cores
        options.enable_mem_pattern = False  # it keeps a plan for every shape that it has seen
        self.config = config
        slower = ["SkipLayerNormFusion", "BiasGeluFusion"]  # than the operators that they replace
        self.session = onnxruntime.InferenceSession(
            folder / FILE, options, ["CPUExecutionProvider"], disabled_optimizers=slower
        )

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> BaseModelOutput:
        (vectors,) = self.session.run(None, {"ids": input_ids.numpy(), "mask": attention_mask.long().numpy()})
        return BaseModelOutput(torch.from_numpy(vectors))

"""An ONNX model that is written an operator at a time, with its weights going straight to a file."""

from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

import torch
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model
from torch import Tensor

_OPSET, _IR_VERSION = 20, 10  # which the oldest ONNX Runtime that we take can read
_ALIGNMENT = 64  # bytes


class Graph:
    """Its methods take and return the names of values. The weights lie beside ``path``, with ``.data`` added."""

    def __init__(self, path: Path) -> None:
        self._path, self._data = path, path.with_name(f"{path.name}.data")
        self._nodes: list[NodeProto] = []
        self._tensors: list[TensorProto] = []
        self._names = (f"value_{number}" for number in count())

    def add(self, operator: str, *inputs: str, **attributes: float | Sequence[int]) -> str:
        """Add an operator, such as ``Mul`` or ``com.microsoft.MultiHeadAttention``. An omitted input is ``""``."""
        domain, _, kind = operator.rpartition(".")
        output = next(self._names)
        node = helper.make_node(kind, inputs, [output], domain=domain)
        node.attribute.extend(helper.make_attribute(name, value) for name, value in attributes.items())
        self._nodes.append(node)
        return output

    def constant(self, value: float | Sequence[int], dtype: torch.dtype | None = None) -> str:
        """Add a few numbers, which stay in the graph's own file."""
        self._tensors.append(numpy_helper.from_array(torch.tensor(value, dtype=dtype).numpy(), next(self._names)))
        return self._tensors[-1].name

    def weight(self, tensor: Tensor) -> str:
        """Add a weight, which is written at once and isn't kept in memory."""
        values = tensor.contiguous().numpy()
        with self._data.open("ab") as file:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            place = {"location": self._data.name, "offset": file.tell(), "length": values.nbytes}
            file.write(values.data)
        stored = TensorProto(
            name=next(self._names),
            dims=values.shape,
            data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in place.items():
            stored.external_data.add(key=key, value=str(value))
        self._tensors.append(stored)
        return stored.name

    def save(self, inputs: Sequence[str], outputs: Mapping[str, str]) -> None:
        """Write the model. Its ``inputs`` are [batch, token] whole numbers, and ``outputs`` names values in float32."""
        ends = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        graph = helper.make_graph(
            [*self._nodes, *ends],
            self._path.stem,
            [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "token"]) for name in inputs],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._tensors,
        )
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        save_model(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), self._path)

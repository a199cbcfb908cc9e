"""A builder for ONNX graphs."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import TensorProto, helper, numpy_helper

INPUT = "obs"


class Graph:
    """Each method that adds a node returns the name of its output."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    @property
    def last(self) -> str:
        return self.nodes[-1].output[0] if self.nodes else INPUT

    def constant(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def add(self, operator: str, inputs: list[str], **attributes: Any) -> str:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def then(
        self, operator: str, *operands: ArrayLike, of: DTypeLike = np.float32, **attributes: Any
    ) -> str:
        """Its inputs are the last node's output, and `operands` as constants of the type `of`."""
        constants = [self.constant(operand, of) for operand in operands]
        return self.add(operator, [self.last, *constants], **attributes)

    def then_equal(self, wanted: ArrayLike, of: DTypeLike = np.float32) -> str:
        """1.0 where the last node's output equals `wanted`, and 0.0 elsewhere."""
        self.then("Equal", wanted, of=of)
        return self.then("Cast", to=TensorProto.FLOAT)

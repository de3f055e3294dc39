"""Writes a LiteRT flatbuffer from single operators and whole converted stages."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

FLOAT, INT, BOOL, INT8 = (getattr(schema.TensorType, name) for name in ("FLOAT32", "INT32", "BOOL", "INT8"))
SIGNATURE = "serving_default"
_ABSENT = -1  # an optional input that an operator doesn't get


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple[int, ...]
    type: int
    quantization: Any = None


Branch = Callable[..., Sequence[Tensor]]  # called with the branch's own Subgraph and inputs


class ModelBuilder:
    def __init__(self) -> None:
        self.model: Any = schema.ModelT()  # the schema types every list as optional
        self.model.version = 3
        self.model.description = "qlsearch"
        self.model.subgraphs, self.model.operatorCodes, self.model.buffers = [], [], [schema.BufferT()]
        self._buffers: dict[bytes, int] = {}
        self._opcodes: dict[tuple[int, int], int] = {}
        self.main = Subgraph(self)

    def buffer(self, data: np.ndarray) -> int:
        """Equal constants are stored once."""
        key = hashlib.sha256(data.data).digest()
        if key not in self._buffers:
            self._buffers[key] = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(data=data))
        return self._buffers[key]

    def opcode(self, code: int, version: int = 1) -> int:
        if (code, version) not in self._opcodes:
            self._opcodes[code, version] = len(self.model.operatorCodes)
            legacy = min(code, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)
            entry = schema.OperatorCodeT(deprecatedBuiltinCode=legacy, builtinCode=code, version=version)
            self.model.operatorCodes.append(entry)
        return self._opcodes[code, version]

    def finish(self, inputs: dict[str, Tensor], outputs: dict[str, Tensor]) -> bytes:
        """Names the tensors as the signature does, so that runtimes without signatures find them too."""
        self.main.close(list(inputs.values()), list(outputs.values()))
        for name, tensor in (inputs | outputs).items():
            self.main.graph.tensors[tensor.index].name = name
        maps = [[schema.TensorMapT(name, t.index) for name, t in side.items()] for side in (inputs, outputs)]
        self.model.signatureDefs = [schema.SignatureDefT(inputs=maps[0], outputs=maps[1], signatureKey=SIGNATURE)]
        return bytes(flatbuffer_utils.convert_object_to_bytearray(self.model))


class Subgraph:
    def __init__(self, builder: ModelBuilder) -> None:
        self.builder = builder
        self.index = len(builder.model.subgraphs)
        self.graph: Any = schema.SubGraphT(tensors=[], operators=[], name=f"part{self.index}")
        builder.model.subgraphs.append(self.graph)

    def tensor(self, shape: Sequence[int], type: int = FLOAT, quantization: Any = None, buffer: int = 0) -> Tensor:
        index = len(self.graph.tensors)
        entry = schema.TensorT(shape=list(shape), type=type, buffer=buffer, quantization=quantization, hasRank=True)
        entry.name = f"{self.index}:{index}"
        self.graph.tensors.append(entry)
        return Tensor(index, tuple(shape), type, quantization)

    def constant(self, values: Any, type: int = FLOAT) -> Tensor:
        dtypes: dict[int, Any] = {FLOAT: np.float32, INT: np.int32, BOOL: np.bool_}
        array = np.asarray(values, dtypes[type])
        return self.tensor(array.shape, type, buffer=self.builder.buffer(np.frombuffer(array.tobytes(), np.uint8)))

    def emit(self, name: str, inputs: Sequence[Tensor], outputs: Sequence[Tensor], options: Any = None) -> None:
        operator = schema.OperatorT(inputs=[t.index for t in inputs], outputs=[t.index for t in outputs])
        code = getattr(schema.BuiltinOperator, name)
        operator.opcodeIndex = self.builder.opcode(code, 2 if any(t.type == INT8 for t in inputs[:1]) else 1)
        if options is not None:
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        self.graph.operators.append(operator)

    def op(
        self,
        name: str,
        *inputs: Tensor,
        shape: Sequence[int] | None = None,
        type: int | None = None,
        options: Any = None,
    ) -> Tensor:
        """An operator with one output, by default shaped and typed like its first input."""
        output = self.tensor(inputs[0].shape if shape is None else shape, inputs[0].type if type is None else type)
        self.emit(name, inputs, [output], options)
        return output

    def as_float(self, tensor: Tensor) -> Tensor:
        return self.op("DEQUANTIZE", tensor, type=FLOAT) if tensor.type == INT8 else tensor

    def branch(self, condition: Tensor, inputs: Sequence[Tensor], then: Branch, otherwise: Branch) -> list[Tensor]:
        """An IF operator: only one of the two branches runs."""
        indices = []
        for body in (then, otherwise):
            inner = Subgraph(self.builder)
            arguments = [inner.tensor(t.shape, t.type, t.quantization) for t in inputs]
            results = body(inner, *arguments)
            inner.close(arguments, results)
            indices.append(inner.index)
        outputs = [self.tensor(t.shape, t.type) for t in results]
        self.emit("IF", [condition, *inputs], outputs, schema.IfOptionsT(*indices))
        return outputs

    def close(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        self.graph.inputs, self.graph.outputs = [t.index for t in inputs], [t.index for t in outputs]

    def splice(self, stage: bytes, tensor: Tensor) -> Tensor:
        """Runs a converted stage on `tensor`.

        Stage files take and give float32. Between two int8 stages the values stay int8, so a cut costs nothing.
        """
        model: Any = flatbuffer_utils.convert_bytearray_to_object(stage)
        (source,) = model.subgraphs
        codes = [flatbuffer_utils.get_builtin_code_from_operator_code(code) for code in model.operatorCodes]
        operators = list(source.operators)
        start, end = int(source.inputs[0]), int(source.outputs[0])

        readers = [operator for operator in operators if start in operator.inputs]
        if tensor.type == INT8 and [codes[r.opcodeIndex] for r in readers] == [schema.BuiltinOperator.QUANTIZE]:
            if _same_scale(tensor.quantization, source.tensors[readers[0].outputs[0]].quantization):
                operators.remove(readers[0])
                start = int(readers[0].outputs[0])
        else:
            tensor = self.as_float(tensor)
        if operators and codes[operators[-1].opcodeIndex] == schema.BuiltinOperator.DEQUANTIZE:
            end = int(operators.pop().inputs[0])

        moved = {_ABSENT: _ABSENT, start: tensor.index}

        def move(index: int) -> int:
            if index not in moved:
                entry = source.tensors[index]
                data = model.buffers[entry.buffer].data
                buffer = self.builder.buffer(data) if data is not None and len(data) else 0
                moved[index] = self.tensor(entry.shape.tolist(), entry.type, entry.quantization, buffer).index
            return moved[index]

        for operator in map(copy.copy, operators):
            version = model.operatorCodes[operator.opcodeIndex].version
            operator.opcodeIndex = self.builder.opcode(codes[operator.opcodeIndex], version)
            operator.inputs, operator.outputs = list(map(move, operator.inputs)), list(map(move, operator.outputs))
            self.graph.operators.append(operator)
        output = self.graph.tensors[move(end)]
        return Tensor(moved[end], tuple(output.shape), output.type, output.quantization)


def _same_scale(first: Any, second: Any) -> bool:
    return np.allclose(first.scale, second.scale, rtol=1e-4, atol=0) and np.array_equal(
        first.zeroPoint, second.zeroPoint
    )

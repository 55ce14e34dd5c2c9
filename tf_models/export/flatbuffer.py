"""Finish what the converter wrote: put in the products' operands and our facts, and save it."""

import copy
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from tf_models.optimise.forms import ROTATION, TURNED, Form
from tf_models.optimise.lite.rounding import Operands
from weights.lite_facts import METADATA, LiteFacts

Op, Options = schema.BuiltinOperator, schema.BuiltinOptions
ALIGNMENT = 64
ABSENT = -1  # an optional input
# The first version of each op that takes what it is given here.
FLOAT_PRODUCT, INT8_PRODUCT, FROM_FLOAT16 = 5, 12, 3


class Flatbuffer:
    def __init__(self, converted: bytes) -> None:
        self.model: Any = flatbuffer_utils.read_model_from_bytearray(converted)
        self._outside: dict[int, np.ndarray] = {}  # by buffer: what follows the flatbuffer

    def fill(self, products: Sequence[Operands]) -> None:
        """Make a real product of each `Placeholder`."""
        for graph in self.model.subgraphs:
            operators, graph.operators, kernels = graph.operators, [], {}
            for op in operators:
                if self._code(op) == Op.RANDOM_UNIFORM:
                    kernels[op.outputs[0]] = products[op.builtinOptions.seed - 1]
                    graph.tensors[op.outputs[0]].shape = [0]
                elif len(op.inputs) > 1 and op.inputs[1] in kernels:
                    self._product(graph, op, kernels[op.inputs[1]])
                else:
                    graph.operators.append(op)

    def start_at(self, shapes: Mapping[str, Sequence[int]]) -> None:
        """The inputs' shapes until a caller resizes them. The converter's are all ones."""
        for entry in self.model.signatureDefs[0].inputs:
            tensor = self.model.subgraphs[0].tensors[entry.tensorIndex]
            tensor.shape = list(shapes.get(entry.name.decode(), tensor.shape))

    def save(self, file: Path, facts: LiteFacts) -> None:
        """Kernels follow the flatbuffer, which could hold only 2 GB."""
        model = self.model
        text = np.frombuffer(json.dumps(facts.to_entries()).encode(), np.uint8)
        model.buffers.append(schema.BufferT(data=text))
        model.metadata.append(schema.MetadataT(METADATA, len(model.buffers) - 1))
        self._drop_unused_codes()
        head = flatbuffer_utils.convert_object_to_bytearray(model)
        packed = schema.Model.GetRootAs(head)
        with file.open("wb") as out:
            out.seek(len(head))
            for index, array in self._outside.items():
                out.write(bytes(-out.tell() % ALIGNMENT))
                flatbuffer_utils.update_packed_buffer(packed.Buffers(index), out.tell())
                out.write(np.ascontiguousarray(array).data)
            out.seek(0)
            out.write(head)

    def drop_names(self) -> None:
        """A tensor is named after all the ops that were merged into it."""
        for graph in self.model.subgraphs:
            for index, tensor in enumerate(graph.tensors):
                if index not in (*graph.inputs, *graph.outputs):
                    tensor.name = b""

    def _formed(self, graph: Any, x: int, form: Form) -> int:
        for code, options, row in (
            (Op.SUB, schema.SubOptionsT(), form.centre),
            (Op.MUL, schema.MulOptionsT(), form.shrink),
        ):
            if row is not None:
                inputs, x = [x, self._constant(graph, row)], self._like(graph, x)
                self._append(graph, code, 1, inputs, x, options)
        return self._rotated(graph, x) if form.rotates else x

    def _rotated(self, graph: Any, x: int) -> int:
        def reshaped(source: int, shape: int, target: int) -> int:
            self._append(graph, Op.RESHAPE, 1, [source, shape], target)
            return target

        def rows_of(width: int) -> int:
            return self._constant(graph, np.array([-1, width], np.int32))

        *axes, width = graph.tensors[x].shape
        if len(axes) == 1:
            shape = rows_of(width)
        else:  # XNNPACK works out only one axis for itself
            shape = self._tensor(graph, [len(axes) + 1], schema.TensorType.INT32)
            self._append(
                graph, Op.SHAPE, 1, [x], shape, schema.ShapeOptionsT(schema.TensorType.INT32)
            )
        before, after = (
            self._tensor(graph, [math.prod(axes) * width // TURNED, TURNED]) for _ in "12"
        )
        inputs = [reshaped(x, rows_of(TURNED), before), self._constant(graph, ROTATION.T), ABSENT]
        self._append(
            graph, Op.FULLY_CONNECTED, FLOAT_PRODUCT, inputs, after, schema.FullyConnectedOptionsT()
        )
        return reshaped(after, shape, self._like(graph, x))

    def _product(self, graph: Any, op: Any, own: Operands) -> None:
        x = self._formed(graph, op.inputs[0], own.form)
        kernel = self._constant(graph, own.kernel, own.steps)
        if own.kernel.dtype == np.float16:
            half, kernel = kernel, self._like(graph, kernel)
            self._append(graph, Op.DEQUANTIZE, FROM_FLOAT16, [half], kernel)
        options = schema.FullyConnectedOptionsT(keepNumDims=True, asymmetricQuantizeInputs=True)
        if self._code(op) == Op.FULLY_CONNECTED:  # the other kind is a batched product
            options.fusedActivationFunction = op.builtinOptions.fusedActivationFunction
        version = FLOAT_PRODUCT if own.steps is None else INT8_PRODUCT
        inputs = [x, kernel, self._constant(graph, own.bias)]
        self._append(graph, Op.FULLY_CONNECTED, version, inputs, op.outputs[0], options)

    def _constant(self, graph: Any, array: np.ndarray, steps: np.ndarray | None = None) -> int:
        index = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(offset=1, size=array.nbytes))
        self._outside[index] = array
        kind = getattr(schema.TensorType, array.dtype.name.upper())
        tensor = graph.tensors[number := self._tensor(graph, array.shape, kind)]
        tensor.buffer = index
        if steps is not None:
            zeros = np.zeros(len(steps), np.int64)
            tensor.quantization = schema.QuantizationParametersT(scale=steps, zeroPoint=zeros)
        return number

    def _tensor(
        self, graph: Any, shape: Sequence[int], kind: int = schema.TensorType.FLOAT32
    ) -> int:
        graph.tensors.append(schema.TensorT(shape=list(shape), type=kind, name=b""))
        return len(graph.tensors) - 1

    def _like(self, graph: Any, index: int) -> int:
        """A new float32 tensor of that one's shape."""
        tensor = copy.copy(graph.tensors[index])
        tensor.name, tensor.type, tensor.buffer = b"", schema.TensorType.FLOAT32, 0
        graph.tensors.append(tensor)
        return len(graph.tensors) - 1

    def _append(
        self, graph: Any, code: int, version: int, inputs: list, output: int, options: Any = None
    ) -> None:
        codes = self.model.operatorCodes
        known = [(entry.builtinCode, entry.version) for entry in codes]
        if (code, version) not in known:
            known.append((code, version))
            codes.append(schema.OperatorCodeT(code, None, version, code))
        op = schema.OperatorT(known.index((code, version)), inputs, [output])
        if options:
            kind = getattr(Options, type(options).__name__.removesuffix("T"))
            op.builtinOptionsType, op.builtinOptions = kind, options
        graph.operators.append(op)

    def _code(self, op: Any) -> int:
        entry = self.model.operatorCodes[op.opcodeIndex]
        return flatbuffer_utils.get_builtin_code_from_operator_code(entry)

    def _drop_unused_codes(self) -> None:
        """A runtime must know every op that is listed."""
        operators = [op for graph in self.model.subgraphs for op in graph.operators]
        used = sorted({op.opcodeIndex for op in operators})
        self.model.operatorCodes = [self.model.operatorCodes[index] for index in used]
        for op in operators:
            op.opcodeIndex = used.index(op.opcodeIndex)

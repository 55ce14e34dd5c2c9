"""Run a SavedModel through TensorFlow's C++ loader and Session::Run, as the server does.

This calls the C API in the TensorFlow wheel's libraries and never imports tensorflow, so it
starts quickly. TF_LIB_DIR names another wheel's `tensorflow` folder, to try an older runtime.
"""

import ctypes as c
import importlib.util
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from porting.runners import NoSignature
from porting.runners.meta_graph import read_signatures
from weights import PortError

Value = Any  # an array; strings are bytes in an array of objects
PTR, INT, STR, SIZE = c.c_void_p, c.c_int, c.c_char_p, c.c_size_t
DTYPES = {
    1: np.float32, 2: np.float64, 3: np.int32, 4: np.uint8, 5: np.int16, 6: np.int8,
    8: np.complex64, 9: np.int64, 10: np.bool_, 18: np.complex128, 19: np.float16,
}  # fmt: skip
DT_STRING, STRING_BYTES = 7, 24
NO_GPU = b"\n\x07\n\x03GPU\x10\x00"  # ConfigProto(device_count={"GPU": 0})
# Its `rewrite_options`: one round, and no TFG, layout, memory, loop, shape or implementation pass.
FEW_PASSES = b"R\x12R\x10\x08\x02 \x01H\x02`\x01h\x02\xb0\x01\x02\x80\x02\x01"


class _Port(c.Structure):
    _fields_ = [("op", PTR), ("index", INT)]


class _Buffer(c.Structure):
    _fields_ = [("data", PTR), ("length", SIZE), ("free", PTR)]


@cache
def _library() -> c.CDLL:
    if not (spec := importlib.util.find_spec("tensorflow")):
        raise ModuleNotFoundError(name="tensorflow")
    root = Path(os.environ.get("TF_LIB_DIR") or Path(str(spec.origin)).parent)
    files = [
        min(root.glob(f"libtensorflow_{part}.*"), default=None) for part in ("framework", "cc")
    ]
    if None in files:
        raise PortError(
            f"{root} does not hold TensorFlow's libraries. TF_LIB_DIR, if set, must name the "
            "`tensorflow` folder of an installed wheel."
        )
    # RTLD_GLOBAL would clash with Python's own crypto symbols.
    return [c.CDLL(str(file), c.RTLD_LOCAL) for file in files][-1]


@cache
def _api(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(_library(), name)
    function.restype, function.argtypes = result, arguments
    return function


def disable_xla() -> None:
    """As the server does by default. It holds for the whole process."""
    _api("_ZN10tensorflow21DisableXlaCompilationEv", None)()


def readable(message: str) -> str:
    """An in-graph check's own words, without TensorFlow's wrapping."""
    _, found, rest = message.partition("assertion failed: [")
    return rest.partition("]\n")[0].removesuffix("]") if found else message.partition("\n")[0]


@contextmanager
def _status() -> Iterator[int]:
    status = _api("TF_NewStatus", PTR)()
    yield status
    code, message = _api("TF_GetCode", INT, PTR)(status), _api("TF_Message", STR, PTR)(status)
    _api("TF_DeleteStatus", None, PTR)(status)
    if code:
        raise PortError(readable(message.decode(errors="replace")))


def _data(tensor: int) -> int:
    return _api("TF_TensorData", PTR, PTR)(tensor)


def _to_tensor(value: Value, dtype: int) -> int:
    allocate = _api("TF_AllocateTensor", PTR, INT, PTR, INT, SIZE)
    if dtype == DT_STRING:
        items = np.array(value, object)
        shape = (c.c_int64 * items.ndim)(*items.shape)
        tensor = allocate(DT_STRING, shape, items.ndim, STRING_BYTES * items.size)
        for i, item in enumerate(items.flat):
            slot = _data(tensor) + STRING_BYTES * i
            _api("TF_StringInit", None, PTR)(slot)
            _api("TF_StringCopy", None, PTR, STR, SIZE)(slot, item, len(item))
        return tensor
    array: np.ndarray = np.require(value, DTYPES[dtype], "C")
    tensor = allocate(dtype, (c.c_int64 * array.ndim)(*array.shape), array.ndim, array.nbytes)
    c.memmove(_data(tensor), array.ctypes.data, array.nbytes)
    return tensor


def _from_tensor(tensor: int) -> Value:
    rank = _api("TF_NumDims", INT, PTR)(tensor)
    shape = [_api("TF_Dim", c.c_int64, PTR, INT)(tensor, axis) for axis in range(rank)]
    dtype = _api("TF_TensorType", INT, PTR)(tensor)
    if dtype == DT_STRING:
        start, size = _api("TF_StringGetDataPointer", PTR, PTR), _api("TF_StringGetSize", SIZE, PTR)
        slots = (_data(tensor) + STRING_BYTES * i for i in range(int(np.prod(shape))))
        return np.array([c.string_at(start(s), size(s)) for s in slots], object).reshape(shape)
    array: np.ndarray = np.empty(shape, DTYPES[dtype])
    c.memmove(array.ctypes.data, _data(tensor), array.nbytes)
    return array


def _close(session: int, graph: int) -> None:
    with _status() as status:
        _api("TF_DeleteSession", None, PTR, PTR)(session, status)
    _api("TF_DeleteGraph", None, PTR)(graph)


class Served:
    """One loaded version folder, on the CPU: `Served("port/serving/1").run(audio=, lengths=)`.

    With `quick_start`, the graph is optimised in half the time that the server takes. A check of
    what the server will do must leave that off.
    """

    def __init__(self, path: str | Path, quick_start: bool = False) -> None:
        self.path, config = Path(path), NO_GPU + FEW_PASSES * quick_start
        self._graph = _api("TF_NewGraph", PTR)()
        options = _api("TF_NewSessionOptions", PTR)()
        meta = _api("TF_NewBuffer", c.POINTER(_Buffer))()
        load = _api("TF_LoadSessionFromSavedModel", PTR, PTR, PTR, STR, PTR, INT, PTR, PTR, PTR)
        with _status() as status:
            _api("TF_SetConfig", None, PTR, STR, SIZE, PTR)(options, config, len(config), status)
            tags = (STR * 1)(b"serve")
            self._session = load(
                options, None, os.fsencode(path), tags, 1, self._graph, meta, status
            )
        # Not at exit, when an interrupted run may still be using the session.
        weakref.finalize(self, _close, self._session, self._graph).atexit = False
        meta_graph = c.string_at(meta.contents.data, meta.contents.length)
        _api("TF_DeleteBuffer", None, PTR)(meta)
        _api("TF_DeleteSessionOptions", None, PTR)(options)
        self.signatures = read_signatures(meta_graph)

    def _ports(self, tensors: list[Any]) -> Any:
        find = _api("TF_GraphOperationByName", PTR, PTR, STR)
        parts = (tensor.name.partition(":") for tensor in tensors)
        ports = [_Port(find(self._graph, op.encode()), int(index or 0)) for op, _, index in parts]
        return (_Port * len(ports))(*ports)

    def run(self, signature: str = "serving_default", /, **feeds: Value) -> dict[str, Value]:
        """Feed arrays, or a list of bytes for `wav`."""
        if signature not in self.signatures or feeds.keys() != self.signatures[signature][0].keys():
            raise NoSignature(f"{self.path} has no signature {signature}({', '.join(feeds)}).")
        inputs, outputs = self.signatures[signature]
        fed = [_to_tensor(value, inputs[key].dtype) for key, value in feeds.items()]
        results = (PTR * len(outputs))()
        run = _api(
            "TF_SessionRun", None, PTR, PTR, PTR, PTR, INT, PTR, PTR, INT, PTR, INT, PTR, PTR
        )
        try:
            with _status() as status:
                run(
                    self._session, None,
                    self._ports([inputs[key] for key in feeds]), (PTR * len(fed))(*fed), len(fed),
                    self._ports(list(outputs.values())), results, len(outputs),
                    None, 0, None, status,
                )  # fmt: skip
            return {key: _from_tensor(tensor) for key, tensor in zip(outputs, results, strict=True)}
        finally:
            for tensor in filter(None, [*fed, *results]):
                _api("TF_DeleteTensor", None, PTR)(tensor)

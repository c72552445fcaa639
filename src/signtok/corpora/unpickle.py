"""The data in a pickle, without unpickling it.

The instructions are parsed by `pickletools` and followed here, so nothing that the file names is
imported or called. Large byte strings go to a file, so memory does not grow with the arrays.
"""

import gzip
import io
import pickletools
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from signtok.core import limits
from signtok.core.errors import SigntokError

SPILLED_FROM = 2048  # Bytes.
INSTRUCTION_COST, BUILT_COST = 100, 500  # Bytes of memory, roughly, beside any text.
LONGEST_LINE = 1 << 20
# What a damaged file raises, in gzip, pickletools, NumPy or on the stack.
FAULTS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    EOFError,
    zlib.error,
    gzip.BadGzipFile,
)

_STORAGES = {
    **{"Float": "f4", "Double": "f8", "Half": "f2", "Long": "i8", "Int": "i4"},
    **{"Short": "i2", "Char": "i1", "Byte": "u1", "Bool": "b1"},
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "FLOAT", "BINFLOAT"),
    *("UNICODE", "BINUNICODE", "SHORT_BINUNICODE", "BINUNICODE8", "STRING", "BINSTRING", "SHORT_BINSTRING"),
}
_BYTES = {"SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8"}


@dataclass(frozen=True)
class _Spilled:
    file: IO[bytes]
    start: int
    size: int

    def __bytes__(self) -> bytes:
        self.file.seek(self.start)
        return self.file.read(self.size)


@dataclass(frozen=True)
class _Name:
    """An entry of the allow-list."""

    name: str


@dataclass
class _Dtype:
    code: str
    order: str = "<"


@dataclass(repr=False)
class PickledArray:
    """A NumPy array or a tensor, which is built only when asked for."""

    load: Callable[[], np.ndarray]  # Raises one of FAULTS if it is damaged.


def is_pickle(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2)
    return start == b"\x1f\x8b" or start in (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def read_pickle(path: Path, spill: IO[bytes]) -> Any:
    """Lists, dicts, text, numbers and `PickledArray`s. Those need `spill` to stay open."""
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    limits.check_bytes(path, limits.PICKLE_BYTES, "Split it.")
    with gzip.open(path) if is_packed else path.open("rb") as stream:
        try:
            value = _Machine(stream, spill).run()  # type: ignore[arg-type]
            stream.read(1)  # gzip compares its checksum only at the end.
        except FAULTS as error:
            raise unreadable(path, error) from error
    return value


def unreadable(path: Path, reason: object) -> SigntokError:
    return SigntokError(
        f"{path} is not a readable pickle of data ({str(reason)[:200]}). "
        "Copy it again, or save its clips as a table with .npy files."
    )


class _Machine:
    def __init__(self, stream: IO[bytes], spill: IO[bytes] | None = None) -> None:
        self.stream, self.spill = stream, spill
        self.stack: list[Any] = []
        self.below_marks: list[list[Any]] = []
        self.memo: dict[int, Any] = {}
        self.unpacked = self.memory = 0

    def read(self, size: int) -> bytes:
        self.unpacked += size
        if size > limits.ARRAY_BYTES or self.unpacked > limits.PICKLE_BYTES:
            raise ValueError(
                f"past the limit of {limits.ARRAY_BYTES / 1e6:g} MB for one value, "
                f"or {limits.PICKLE_BYTES / 1e9:g} GB in all"
            )
        return self.stream.read(size)

    def readline(self) -> bytes:
        return self.stream.readline(LONGEST_LINE)

    def run(self) -> Any:
        for opcode, argument, _ in pickletools.genops(self):  # type: ignore[arg-type]
            name = opcode.name
            if name in _BYTES:
                argument = self._held(argument)
            self.memory += INSTRUCTION_COST + (
                sys.getsizeof(argument) if isinstance(argument, str | bytes) else 0
            )
            if self.memory > limits.PICKLE_MEMORY:
                raise ValueError(f"past the limit of {limits.PICKLE_MEMORY / 1e9:g} GB beside its arrays")
            if name in _LITERALS or name in _BYTES:
                self.stack.append(argument)
            else:
                self._follow(name, argument)
        return self.stack.pop()

    def _follow(self, name: str, argument: Any) -> None:
        stack = self.stack
        match name:
            case "MEMOIZE" | "PUT" | "BINPUT" | "LONG_BINPUT":
                self.memo[len(self.memo) if argument is None else argument] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(self.memo[argument])
            case "MARK":
                self.below_marks.append(stack)
                self.stack = []
            case "NONE" | "NEWTRUE" | "NEWFALSE" | "EMPTY_TUPLE":
                stack.append(_CONSTANTS[name])
            case "EMPTY_LIST" | "EMPTY_DICT":
                stack.append([] if name == "EMPTY_LIST" else {})
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                items = self._take(int(name[5:] or 0))
                self.stack.append(tuple(items))
            case "APPEND" | "APPENDS":
                items = self._take(1 if name == "APPEND" else 0)
                self.stack[-1].extend(items)
            case "SETITEM" | "SETITEMS":
                items = self._take(2 if name == "SETITEM" else 0)
                if not all(isinstance(key, str | int) for key in items[::2]):  # Hashing others can hang.
                    raise ValueError("a key that is neither text nor a number")
                self.stack[-1].update(zip(map(str, items[::2]), items[1::2], strict=True))
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(_allowed(*(argument.split(" ") if argument else self._take(2))))
            case "REDUCE":
                function, arguments = self._take(2)
                stack.append(_BUILDERS[function.name](*arguments))
                self.memory += sys.getsizeof(stack[-1]) + BUILT_COST
            case "BUILD":
                _set_state(stack[-2], stack.pop())
            case "PROTO" | "FRAME" | "STOP" | "READONLY_BUFFER":
                pass
            case "BINPERSID" if self.spill is None:
                pass  # A tensor's storage, whose description stays on the stack.
            case _:
                raise ValueError(f"it has the instruction {name}, which plain data does not need")

    def _take(self, count: int) -> list[Any]:
        """The last items; with a count of 0, all since the last mark."""
        if count:
            return [self.stack.pop() for _ in range(count)][::-1]
        items, self.stack = self.stack, self.below_marks.pop()
        return items

    def _held(self, content: Any) -> bytes | _Spilled:
        if self.spill is None or len(content) < SPILLED_FROM:
            return bytes(content)
        return _Spilled(self.spill, self.spill.tell(), self.spill.write(content))


def _allowed(module: str, name: str) -> _Name:
    full = ".".join([module, name]).replace("numpy._core.", "numpy.core.")
    if full not in _BUILDERS and full not in _TYPES:
        raise ValueError(f"it asks for '{full[:80]}', which is not on the allow-list; nothing was run")
    return _Name(full)


def _set_state(target: Any, state: Any) -> None:
    if isinstance(target, _Dtype):
        target.order = state[1]
    elif isinstance(target, PickledArray):
        _, shape, dtype, is_fortran, content = state
        target.load = _array(content, dtype, shape, "F" if is_fortran else "C").load
    elif not isinstance(target, dict):
        raise ValueError("an object that is not plain data")


def _content(value: Any) -> bytes:
    if not isinstance(value, bytes | _Spilled):
        raise ValueError("an array that does not hold numbers")
    return bytes(value)


def _array(content: Any, dtype: _Dtype, shape: Any, order: Any) -> PickledArray:
    def build() -> np.ndarray:
        if dtype.code not in {*_STORAGES.values(), "u2", "u4", "u8"}:
            raise ValueError("an array that does not hold numbers")
        known = np.dtype((">" if dtype.order == ">" else "<") + dtype.code)
        return np.frombuffer(_content(content), known).reshape(
            _whole(shape), order="F" if order == "F" else "C"
        )

    return PickledArray(build)


def _scalar(dtype: _Dtype, content: Any) -> Any:
    if dtype.code.startswith("U"):
        return _content(content).decode("utf-32-le")
    return _array(content, dtype, (), "C").load().item()


def _tensor(storage: Any, offset: Any, shape: Any, strides: Any, *_: Any) -> PickledArray:
    def build() -> np.ndarray:
        # torch.save wrote five pickles, the fourth about the storage; then a count, and the values.
        stream = io.BytesIO(_content(storage))
        description = [_Machine(stream).run() for _ in range(5)][3]
        dtype, values = np.dtype("<" + _TYPES[description[1].name]), stream.read()[8:]
        start, *steps = (dtype.itemsize * step for step in _whole((offset, *strides)))
        # NumPy makes sure that the view stays inside the buffer, unless that is empty.
        array = np.ndarray(_whole(shape), dtype, values or b"\0", start, steps) if all(shape) else np.empty(0)
        if array.nbytes > limits.ARRAY_BYTES:
            raise ValueError(f"past the limit of {limits.ARRAY_BYTES / 1e6:g} MB for one value")
        return array

    return PickledArray(build)


def _whole(numbers: Any) -> tuple[int, ...]:
    if not isinstance(numbers, tuple) or not all(type(number) is int and number >= 0 for number in numbers):
        raise ValueError("an array with an impossible shape")
    return numbers


_TYPES = {"numpy.ndarray": "", "builtins.dict": "", "builtins.list": ""} | {
    f"torch.{name}Storage": code for name, code in _STORAGES.items()
}
_BUILDERS: dict[str, Callable[..., Any]] = {
    "collections.OrderedDict": lambda: {},
    "collections.defaultdict": lambda _factory=None: {},
    "_codecs.encode": lambda text, _encoding: text.encode("latin-1"),  # How protocol 2 spells bytes.
    "__builtin__.bytes": lambda: b"",
    "numpy.dtype": lambda code, *_: _Dtype(code + ""),
    "numpy.core.multiarray._reconstruct": lambda *_: PickledArray(lambda: np.empty(0)),
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _array,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch.storage._load_from_bytes": lambda content: content,
}

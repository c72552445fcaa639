"""The data in a pickle, without unpickling it.

The instructions are parsed and interpreted here, so nothing that the file names is imported or called.
Large byte strings go to a file, so memory does not grow with the arrays.
"""

import gzip
import io
import pickle
import struct
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np

from signtok.core import SigntokError, limits

MIN_SPILL_BYTES = 2048  # Bytes.
MAX_LINE_LENGTH = 200
MAX_DEPTH = 100
# Each instruction has a cost, in proportion to its time and memory. Long texts and arrays raise the
# allowed total, so a corpus can be large, while a file of nothing but small objects is refused soon.
MAX_COST, MAX_ALLOWANCE = 6_000_000, 300
BYTES_PER_COST = 20  # Of memory, roughly.
SHORT_TEXT, CONTENT_COST = 16, 5  # Shorter texts add no allowance, and are interned.
# What a damaged file raises, in gzip, NumPy or on the stack.
_UNPACKING_ERRORS = (EOFError, struct.error, zlib.error, gzip.BadGzipFile)
PARSE_ERRORS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, *_UNPACKING_ERRORS)

_STORAGES = {
    **{"Float": "f4", "Double": "f8", "Half": "f2", "Long": "i8", "Int": "i4"},
    **{"Short": "i2", "Char": "i1", "Byte": "u1", "Bool": "b1"},
}
_CONSTANTS = {pickle.NONE: None, pickle.NEWTRUE: True, pickle.NEWFALSE: False, pickle.EMPTY_TUPLE: ()}
_COUNTS = {pickle.TUPLE1: 1, pickle.TUPLE2: 2, pickle.TUPLE3: 3, pickle.APPEND: 1, pickle.SETITEM: 2}
# For each kind of instruction: its cost, and its codes with the bytes of the number that follows each.
_KINDS: dict[str, tuple[int, dict[bytes, int]]] = {
    "put": (1, {pickle.MEMOIZE: 0, pickle.BINPUT: 1, pickle.LONG_BINPUT: 4}),
    "get": (2, {pickle.BINGET: 1, pickle.LONG_BINGET: 4}),
    "text": (1, {pickle.SHORT_BINUNICODE: 1, pickle.BINUNICODE: 4, pickle.BINUNICODE8: 8}),
    "number": (2, {pickle.BININT1: 1, pickle.BININT2: 2}),
    "bytes": (1, {pickle.SHORT_BINBYTES: 1, pickle.BINBYTES: 4, pickle.BINBYTES8: 8, pickle.BYTEARRAY8: 8}),
    "empty": (3, {pickle.EMPTY_LIST: 0, pickle.EMPTY_DICT: 0}),
    "mark": (1, {pickle.MARK: 0}),
    "append": (4, {pickle.APPEND: 0, pickle.APPENDS: 0}),
    "set": (8, {pickle.SETITEM: 0, pickle.SETITEMS: 0}),
    "tuple": (5, {pickle.TUPLE: 0, pickle.TUPLE1: 0, pickle.TUPLE2: 0, pickle.TUPLE3: 0}),
    "constant": (2, dict.fromkeys(_CONSTANTS, 0)),
    "signed": (4, {pickle.BININT: 4}),
    "float": (4, {pickle.BINFLOAT: 0}),
    "long": (12, {pickle.LONG1: 1}),
    "digits": (12, {pickle.INT: 0, pickle.LONG: 0}),
    "python 2 text": (5, {pickle.SHORT_BINSTRING: 1, pickle.BINSTRING: 4}),
    "global": (12, {pickle.GLOBAL: 0, pickle.STACK_GLOBAL: 0}),
    "reduce": (24, {pickle.REDUCE: 0}),
    "build": (12, {pickle.BUILD: 0}),
    "storage": (2, {pickle.BINPERSID: 0}),
    "skip": (2, {pickle.PROTO: 1, pickle.FRAME: 8, pickle.READONLY_BUFFER: 0}),
    "stop": (0, {pickle.STOP: 0}),
}
_INSTRUCTIONS = {
    code: (kind, size, cost) for kind, (cost, codes) in _KINDS.items() for code, size in codes.items()
}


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


@dataclass(repr=False, eq=False)
class PickledArray:
    """A NumPy array or a tensor, which is built only when asked for."""

    load: Callable[[], np.ndarray]  # Raises one of PARSE_ERRORS if it is damaged.


def is_pickle(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2)
    return start == b"\x1f\x8b" or start in (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def read_pickle(path: Path, spill: IO[bytes], max_bytes: int) -> Any:
    """Lists, dicts, text, numbers and `PickledArray`s. Those need `spill` to stay open."""
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    limits.check_bytes(path, max_bytes, "Split it.")
    # gzip's own reading of single bytes is slow.
    with io.BufferedReader(gzip.open(path)) if is_packed else path.open("rb") as stream:
        try:
            value = _Parser(stream, max_bytes, spill).run()
            stream.read(1)  # gzip compares its checksum only at the end.
        except PARSE_ERRORS as error:
            raise unreadable(path, error) from error
    return value


def unreadable(path: Path, reason: object) -> SigntokError:
    return SigntokError(
        f"{path} is not a readable pickle of data ({str(reason)[:200]}). "
        "Copy it again, or save its clips as a table with .npy files."
    )


class _Parser:
    def __init__(self, stream: IO[bytes], max_bytes: int, spill: IO[bytes] | None = None) -> None:
        self.stream, self.spill, self.max_bytes = stream, spill, max_bytes
        self.stack: list[Any] = []
        self.below_marks: list[list[Any]] = []
        self.words: dict[bytes, str] = {}
        self.unpacked = self.memory = 0

    def run(self) -> Any:
        """The most frequent instructions are handled inline, for speed."""
        read, memo, total_cost, allowance = self.stream.read, list[Any](), 0, 0
        while True:
            kind, size, cost = _INSTRUCTIONS.get(code := read(1)) or _refuse(code)
            number = read(1)[0] if size == 1 else size and int.from_bytes(read(size), "little")
            total_cost += cost
            if kind == "put":
                if size and number != len(memo):  # Python 2 counts from 1.
                    memo.append(None)
                memo.append(self.stack[-1])
                if size and number != len(memo) - 1:
                    raise ValueError("its values are not numbered in order")
            elif kind == "get":
                self.stack.append(memo[number])
            elif kind == "text" and number < SHORT_TEXT:
                if (word := self.words.get(content := read(number))) is None:
                    word = self.words[content] = content.decode(errors="surrogatepass")
                    total_cost += CONTENT_COST
                self.stack.append(word)
            elif kind == "number":
                self.stack.append(number)
            elif kind in ("text", "bytes"):
                self.stack.append(self._content(kind, number))
                total_cost += CONTENT_COST
                allowance += min(max(number - SHORT_TEXT, 0) // 2, MAX_ALLOWANCE)
                self._check_memory(total_cost)
            elif kind == "stop":
                self._check_memory(total_cost)
                return self.stack.pop()
            else:
                self._execute(kind, code, number)
            if total_cost > MAX_COST + allowance:
                raise ValueError("past the limit for small objects, of about a million")

    def _execute(self, kind: str, code: bytes, number: int) -> None:
        stack = self.stack
        match kind:
            case "empty":
                stack.append([] if code == pickle.EMPTY_LIST else {})
            case "mark":
                self.below_marks.append(stack)
                self.stack = []
                if len(self.below_marks) > MAX_DEPTH:
                    raise ValueError(f"past the limit of {MAX_DEPTH} levels of nesting")
            case "append":
                items = self._take(_COUNTS.get(code, 0))
                self.stack[-1].extend(items)
                if len(self.stack[-1]) > limits.MAX_ROWS:
                    raise ValueError(f"past the limit of {limits.MAX_ROWS:,} items in a list")
            case "set":
                items = self._take(_COUNTS.get(code, 0))
                keys = items[::2]
                if not {str, int, bool}.issuperset(map(type, keys)):  # Hashing others can hang.
                    raise ValueError("a key that is neither text nor a number")
                self.stack[-1].update(zip(map(str, keys), items[1::2], strict=True))
            case "tuple":
                items = self._take(_COUNTS.get(code, 0))
                self.stack.append(tuple(items))
            case "constant":
                stack.append(_CONSTANTS[code])
            case "signed":
                stack.append(number - (number >> 31 << 32))
            case "float":
                stack.append(struct.unpack(">d", self.stream.read(8))[0])
            case "long":
                stack.append(int.from_bytes(self.stream.read(number), "little", signed=True))
            case "digits":
                stack.append(int(self._line().removesuffix("L")))
            case "python 2 text":
                stack.append(self._read(number).decode("latin-1"))
            case "global":
                module, name = (self._line(), self._line()) if code == pickle.GLOBAL else self._take(2)
                stack.append(_allowed(module, name))
            case "reduce":
                function, arguments = self._take(2)
                stack.append(_BUILDERS[function.name](*arguments))
                self.memory += sys.getsizeof(stack[-1])
                self._check_memory(0)
            case "build":
                _set_state(stack[-2], stack.pop())
            case "storage" if self.spill is not None:  # Within a tensor, its description stays on the stack.
                _refuse(code)

    def _content(self, kind: str, size: int) -> str | bytes | _Spilled:
        content = self._read(size)
        if kind == "bytes" and self.spill is not None and size >= MIN_SPILL_BYTES:
            return _Spilled(self.spill, self.spill.tell(), self.spill.write(content))
        self.memory += size
        return content if kind == "bytes" else content.decode(errors="surrogatepass")

    def _read(self, size: int) -> bytes:
        self.unpacked += size
        if size > limits.MAX_ARRAY_BYTES or self.unpacked > self.max_bytes:
            raise ValueError(
                f"past the limit of {min(limits.MAX_ARRAY_BYTES, self.max_bytes) / 1e6:g} MB for one value, "
                f"or {self.max_bytes / 1e9:g} GB in all"
            )
        return self.stream.read(size)

    def _line(self) -> str:
        return self.stream.readline(MAX_LINE_LENGTH).decode().removesuffix("\n")

    def _check_memory(self, total_cost: int) -> None:
        if self.memory + total_cost * BYTES_PER_COST > limits.MAX_PICKLE_MEMORY:
            raise ValueError(f"past the limit of {limits.MAX_PICKLE_MEMORY / 1e9:g} GB beside its arrays")

    def _take(self, count: int) -> list[Any]:
        """The last items; with a count of 0, all since the last mark."""
        if count:
            items = self.stack[-count:]
            del self.stack[-count:]
            return items
        items, self.stack = self.stack, self.below_marks.pop()
        return items


def _refuse(code: bytes) -> NoReturn:
    raise ValueError(
        f"it has the instruction {code!r}, which plain data does not need" if code else "it is cut short"
    )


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
        values = np.frombuffer(_content(content), known)
        return values.reshape(_sizes(shape), order="F" if order == "F" else "C")

    return PickledArray(build)


def _scalar(dtype: _Dtype, content: Any) -> Any:
    if dtype.code.startswith("U"):
        return _content(content).decode("utf-32-le")
    return _array(content, dtype, (), "C").load().item()


def _tensor(storage: Any, offset: Any, shape: Any, strides: Any, *_: Any) -> PickledArray:
    def build() -> np.ndarray:
        # torch.save wrote five pickles, the fourth about the storage; then a count, and the values.
        stream = io.BytesIO(_content(storage))
        description = [_Parser(stream, limits.MAX_ARRAY_BYTES).run() for _ in range(5)][3]
        dtype, values = np.dtype("<" + _TYPES[description[1].name]), stream.read()[8:]
        start, *skips = (dtype.itemsize * stride for stride in _sizes((offset, *strides)))
        # NumPy makes sure that the view stays inside the buffer, unless that is empty.
        array = np.ndarray(_sizes(shape), dtype, values or b"\0", start, skips) if all(shape) else np.empty(0)
        if array.nbytes > limits.MAX_ARRAY_BYTES:
            raise ValueError(f"past the limit of {limits.MAX_ARRAY_BYTES / 1e6:g} MB for one value")
        return array

    return PickledArray(build)


def _sizes(numbers: Any) -> tuple[int, ...]:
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

"""A file's text, and digests."""

import codecs
import hashlib
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.problems import some_of
from signtok.core.report import log

PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff"}
CODE_PAGES = (
    *(f"cp{number}" for number in (850, 866, 874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "koi8-u", "mac-roman"),
    *("iso8859-2", "iso8859-5", "iso8859-7"),
)
WESTERN_LEAD = 3.0  # The least with which short tables in Windows-1252 were all read rightly.
AS_UTF8 = "Save it as UTF-8, or name a corpus's code page with --encoding."

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # It begins like UTF-16's.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# Other code pages form UTF-8 by chance, but mostly beside a faulty byte, or as one letter of a rare script.
_SOUND = re.compile("(?<!\udc80)(?:[\xa0-\u036f\u0800-\ud7ff\ue000-\U0010ffff]|[\u0370-\u07ff]{2})(?!\udc80)")

_guesses: ContextVar[dict[Path, str]] = ContextVar("guesses")


def read_text(path: Path, encoding: str | None = None) -> str:
    """Unicode is read as such. `encoding` is the code page of any other file; without it, that is guessed."""
    if encoding:
        check_encoding(encoding)
    content = path.read_bytes()
    if marked := next((name for mark, name in _MARKS.items() if content.startswith(mark)), None):
        return _decoded(path, content, marked).removeprefix("\ufeff")
    if encoding and (b"\0" in content or b"\x1b$" in content):  # UTF-16 and ISO 2022 can pass for UTF-8.
        return _decoded(path, content, encoding)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        first_fault = error.start
    if _is_damaged_utf8(content, odds=4 if encoding else 1):
        encoding = "utf-8"
    if encoding:
        return _decoded(path, content, encoding)
    guess = _guess(path, content, first_fault)
    text = _decoded(path, content, guess)
    with noting_guesses():
        _guesses.get()[path] = guess
    return text


@contextmanager
def noting_guesses(warn: Callable[[str], None] = log.warning) -> Iterator[None]:
    """Warn once for each code page that the block guesses. An enclosing block takes that over."""
    if _guesses.get(None) is not None:
        yield
        return
    token = _guesses.set({})
    try:
        yield
    finally:
        paths = defaultdict(list)
        for path, guess in _guesses.get().items():
            paths[guess].append(path)
        _guesses.reset(token)
        for guess, group in paths.items():
            warn(f"{some_of(group)}: not UTF-8, so the code page was guessed as {guess}. {AS_UTF8}")


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
        known = codecs.lookup(encoding).name not in (
            "idna",
            "punycode",
            "unicode-escape",
            "raw-unicode-escape",
        )
    except (LookupError, ValueError):
        known = False
    if not known:
        raise SigntokError(f"--encoding is '{encoding}'. Name a code page, such as cp1254, gbk or shift_jis.")


def _decoded(path: Path, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(encoding, "replace")
        line = 1 + max(before.count("\n"), before.count("\r"))
        raise SigntokError(
            f"{path}, line {line}: the byte 0x{content[error.start]:02X} is not valid in {encoding.upper()}. "
            "Type the character there again. If the file is in another code page, name that with --encoding."
        ) from None


def _is_damaged_utf8(content: bytes, odds: int) -> bool:
    """Whether it has `odds` sound characters of UTF-8 for each faulty byte."""
    runs = itertools.islice(re.finditer(rb"[\x80-\xff]{1,1000}", content), 10_000)
    sample = b" ".join(run[0] for run in runs).decode(errors="surrogateescape")
    sample, faulty = re.subn("[\udc80-\udcff]", "\udc80", sample)
    return len(_SOUND.findall(sample)) >= odds * faulty


def _guess(path: Path, content: bytes, first_fault: int) -> str:
    import chardet  # Slow to import, and most files are UTF-8.

    # chardet reads only the start of what it is given, and a table may be plain ASCII for megabytes.
    start = content.rfind(b"\n", 0, max(first_fault - 200, 0)) + 1
    results = chardet.detect_all(
        content[start:], ignore_threshold=True, include_encodings=CODE_PAGES, compat_names=False
    )
    # One accented letter fits many code pages, so the commonest gets a lead that shrinks with each other one.
    lead = 1 + WESTERN_LEAD / sum(byte > 127 for byte in set(content[start : start + 200_000])) ** 2
    best = max(results, key=lambda one: one["confidence"] * (lead if one["encoding"] == "cp1252" else 1))
    if not best["encoding"]:
        raise SigntokError(f"{path} is not a text file in a code page that can be told. {AS_UTF8}")
    return best["encoding"]


def digest(*values: object) -> str:
    """A stable hash of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_unchanged(path: Path, expected: str) -> None:
    """For weights that are read after their digest went into a key."""
    if not path.is_file() or file_digest(path) != expected:
        raise SigntokError(
            f"{path} has changed since it was opened. Load the model, or run the command, again."
        )

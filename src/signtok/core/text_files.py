"""A file's bytes as text."""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from signtok.core.errors import SigntokError
from signtok.core.messages import log
from signtok.core.problems import some_of

# Given every code page that it knows, chardet takes short Western text for a rare one.
CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (866, 874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "koi8-r", "koi8-u", "mac-roman"),
    *("iso8859-2", "iso8859-5", "iso8859-7"),
)
AS_UTF8 = "Save it as UTF-8, or name a corpus's code page with --encoding."

_BAD = "[\udc80-\udcff]"
# Other code pages form UTF-8 by chance, but mostly beside a bad byte, or as one letter of a rare script.
_VALID = f"(?<!{_BAD})(?:[\xa0-\u036f\u0800-\ud7ff\ue000-\U0010ffff]|[\u0370-\u07ff]{{2}})(?!{_BAD})"

_guesses: ContextVar[dict[Path, str]] = ContextVar("guesses")


def read_text(path: Path, encoding: str | None = None) -> str:
    """Unicode is read as such. `encoding` is the code page of any other file; without it, chardet guesses."""
    content = path.read_bytes()
    text = content.decode("utf-8-sig", "surrogateescape")
    if not (bad := re.search(f"\0|{_BAD}", text)):
        return text
    # A table may be plain ASCII for megabytes, and chardet reads only the start of what it is given.
    rest = text[text.rfind("\n", 0, bad.start()) + 1 :][:200_000].encode(errors="surrogateescape")

    import chardet  # Slow to import, and most files are UTF-8.

    found = chardet.detect(rest, include_encodings=CANDIDATES, compat_names=False)["encoding"]
    if found and found.startswith(("utf-16", "utf-32")):
        return _decoded(path, content, found)
    if content.startswith(codecs.BOM_UTF8) or _is_damaged_utf8(text, min_ratio=4 if encoding else 1):
        return _decoded(path, content, "utf-8-sig")
    if encoding:
        return _decoded(path, content, encoding)
    if not found:
        raise SigntokError(f"{path} is not a text file in a code page that can be told. {AS_UTF8}")
    with noting_guesses():
        _guesses.get()[path] = found
    return _decoded(path, content, found)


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
        known = not re.search("idna|punycode|escape", codecs.lookup(encoding).name)
    except LookupError, ValueError:
        known = False
    if not known:
        raise SigntokError(f"--encoding is '{encoding}'. Name a code page, such as cp1254, gbk or shift_jis.")


def _decoded(path: Path, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "replace")
        line, name = 1 + max(before.count("\n"), before.count("\r")), encoding.upper().removesuffix("-SIG")
        raise SigntokError(
            f"{path}, line {line}: the byte 0x{error.object[error.start]:02X} is not valid in {name}. "
            "Type the character there again. If the file is in another code page, name that with --encoding."
        ) from None


def _is_damaged_utf8(text: str, min_ratio: int) -> bool:
    """Whether it has `min_ratio` valid characters for each byte that could not be decoded."""
    valid, invalid = (re.subn(pattern, "", text, count=100_000)[1] for pattern in (_VALID, _BAD))
    return valid >= min_ratio * invalid and invalid < 100_000

"""JSON and JSON-lines files, as records whose values are text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from signtok.core import SigntokError, limits
from signtok.core.text_files import read_text

JSON = (".json", ".jsonl", ".ndjson")
MAX_JSON_BYTES = 32_000_000
MAX_JSON_VALUES = 1_000_000  # Counted by commas and opening brackets, before any is built.
AS_TABLE = "Split it, or save it as a CSV table."

# Numbers stay as typed. pandas writes NaN for an empty cell.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: name.replace("NaN", "")
)
_SPACE = re.compile(r"\s*")


def read_records(path: Path, encoding: str | None) -> Iterator[tuple[str, dict[str, str]]]:
    """Each with its origin, such as "labels.json, entry 3"."""
    for number, entry in enumerate(_entries(_documents(path, encoding)), 1):
        origin = f"{path}, entry {number}"
        instances = entry.get("instances") if isinstance(entry, dict) else None
        if isinstance(instances, list):  # As in WLASL, where they share the entry's gloss.
            shared = _cells(origin, {"gloss": entry.get("gloss"), "instances": None})
            for count, instance in enumerate(instances, 1):
                own_origin = f"{origin} instance {count}"
                yield own_origin, shared | _cells(own_origin, instance)
        else:
            yield origin, _cells(origin, entry)


def _documents(path: Path, encoding: str | None) -> list[Any]:
    limits.check_bytes(path, MAX_JSON_BYTES, AS_TABLE)
    text = read_text(path, encoding).rstrip()
    if sum(map(text.count, ",[{")) > MAX_JSON_VALUES:
        raise limits.exceeded(path, f"{MAX_JSON_VALUES:,} values", AS_TABLE)
    documents, at = [], 0
    try:
        while at < len(text):
            document, at = _DECODER.raw_decode(text, _SPACE.match(text, at).end())  # type: ignore[union-attr]
            if not isinstance(document, dict | list):
                raise json.JSONDecodeError("Expecting a record", text, at)
            documents.append(document)
    except json.JSONDecodeError as error:
        raise SigntokError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}, column {error.colno}). Mend it there."
        ) from None
    except RecursionError:
        raise SigntokError(f"{path} is nested past the limit of Python's parser. {AS_TABLE}") from None
    return documents


def _entries(documents: list[Any]) -> list[Any]:
    """One a line, in a list, in an object's only list of records, or by their ids."""
    if len(documents) != 1:
        return documents
    if isinstance(whole := documents[0], list):
        return whole
    if all(isinstance(one, dict) for one in whole.values()):
        return [{"id": name} | record for name, record in whole.items()]
    lists = [one for one in whole.values() if isinstance(one, list) and one and isinstance(one[0], dict)]
    return lists[0] if len(lists) == 1 and "instances" not in whole else documents


def _cells(origin: str, record: Any) -> dict[str, str]:
    if not isinstance(record, dict):
        raise SigntokError(
            f'{origin} is not a record. Write each clip as {{"video": "a.mp4", "text": "Hello."}}.'
        )
    cells = {name: _text(value) for name, value in record.items()}
    if re.search("[\0\ud800-\udfff]", "".join([*cells, *cells.values()])):
        raise SigntokError(f"{origin} holds an escape that is no character. Remove it.")
    return cells


def _text(value: Any) -> str:
    """A list of words or numbers is joined. Anything deeper is not read."""
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return " ".join(value)
    return str(value) if isinstance(value, str | bool) else ""

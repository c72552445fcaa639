"""The pickled corpora of signjoey, TwoStream, MSKA, GFSLT-VLP and Uni-Sign, and CSL-Daily's labels."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from signtok.core import Clip, SigntokError, digest, limits
from signtok.corpora.arrays import is_hrnet
from signtok.corpora.signing import ClipRef, make_clip
from signtok.corpora.splits import split_in_name
from signtok.corpora.unpickle import PARSE_ERRORS, PickledArray, read_pickle, unreadable
from signtok.store import Store

VERSION = 1  # Raise it with any change to what is kept of a pickle.
TEXT_FIELDS = ("name", "text", "gloss", "signer", "video_path", "label_char", "label_gloss")
ARRAY_FIELDS = ("keypoints", "keypoint", "sign")
MAX_TEXT_LENGTH = 100_000
PLACEHOLDERS = "{} holds no features: its 'sign' arrays are placeholders, empty or one repeated value."


class Entry(NamedTuple):
    fields: dict[str, str]
    column: str  # "pose" or "features"; "placeholder"; or empty, without an array.
    key: str  # Of its array in the store.


def read_entries(path: Path) -> list[Entry]:
    """A pickle is unpacked into the store once, since its arrays cannot be read one by one."""
    store = Store()
    key = digest("pickle", VERSION, store.content_hash(path))
    if index := store.get("unpacked", key):
        entries = [Entry(*entry) for entry in index.facts["entries"]]
        if all(store.get("unpacked", entry.key) for entry in entries if entry.key):
            return entries
    with tempfile.TemporaryFile(dir=store.root) as spill:
        try:
            entries = list(_unpack(read_pickle(path, spill, limits.MAX_PICKLE_BYTES), key, store))
        except PARSE_ERRORS as error:
            raise unreadable(path, error) from error
    store.put("unpacked", key, [np.zeros(1)], {"entries": entries})
    return entries


def pickled_clips(paths: Sequence[Path]) -> tuple[list[ClipRef], str]:
    """Each clip with any array that it holds, and the message for when none has one."""
    refs, reason = [], ""
    for path in paths:
        entries = read_entries(path)
        if not any("text" in entry.fields for entry in entries):
            raise SigntokError(
                f"{path} holds no sentences. Name the pickle that has 'text' as the corpus, "
                "and one of keypoints with --media."
            )
        kinds = {entry.column for entry in entries}
        reason = PLACEHOLDERS.format(path) if "placeholder" in kinds else f"{path} holds only annotations."
        for number, entry in enumerate(entries, 1):
            fields, name = entry.fields, entry.fields["name"]
            cells = {key: fields[key] for key in ("gloss", "signer") if key in fields}
            split = split_in_name(path) or split_in_name(Path(name).parent)
            clip = make_clip(f"{path}, entry {number}", split, id=name, text=fields.get("text", ""), **cells)
            refs.append(ClipRef(with_array(clip, entry), fields.get("video_path") or name))
    return refs, reason


def with_array(clip: Clip, entry: Entry) -> Clip:
    return clip.with_file(entry.column, Store().path_of("unpacked", entry.key)) if entry.key else clip


def _unpack(content: Any, key: str, store: Store) -> Iterator[Entry]:
    if isinstance(content, dict) and isinstance(content.get("info"), list):
        content = content["info"]
    if not isinstance(content, dict | list) or len(content) > limits.MAX_ROWS:
        raise ValueError(f"it is not a list or dict of up to {limits.MAX_ROWS:,} clips")
    text_size = array_size = 0
    items = content.items() if isinstance(content, dict) else enumerate(content)
    for number, (name, fields) in enumerate(items):
        if not isinstance(fields, dict):
            raise ValueError(f"entry {number + 1} is not a dict of a clip's fields")
        texts = {"name": name if isinstance(name, str) else ""}
        texts |= {field: _text(fields[field]) for field in TEXT_FIELDS if field in fields}
        arrays = [fields[one] for one in ARRAY_FIELDS if isinstance(fields.get(one), PickledArray)]
        array = arrays[0].load() if arrays else None
        # A small pickle can use one value many times.
        text_size += sum(map(len, texts.values()))
        array_size += 0 if array is None else array.nbytes
        if text_size > limits.MAX_TABLE_BYTES or array_size > limits.MAX_PICKLE_BYTES:
            raise ValueError("its text or arrays are past the limits")
        if array is None or _is_placeholder(array):
            yield Entry(texts, "" if array is None else "placeholder", "")
        else:
            store.put("unpacked", digest(key, number), [array], {})
            yield Entry(texts, "pose" if is_hrnet(array.shape) else "features", digest(key, number))


def _is_placeholder(array: np.ndarray) -> bool:
    if is_hrnet(array.shape) and array.size:
        return False  # All zeros mean that nobody was found.
    return array.ndim < 2 or array.size < 2 or bool((array == array.flat[0]).all())


def _text(value: Any) -> str:
    """Glosses and characters may come as a list."""
    words = value if isinstance(value, list | tuple) else [] if value is None else [value]
    if not all(isinstance(word, str | int) for word in words):
        raise ValueError("a name, sentence or gloss is not text")
    if len(words) > MAX_TEXT_LENGTH or sum(len(str(word)) for word in words) > MAX_TEXT_LENGTH:
        raise ValueError(f"a name, sentence or gloss is past the limit of {MAX_TEXT_LENGTH:,} characters")
    return " ".join(map(str, words)).encode().decode()  # Refuses lone surrogates, which cannot be saved.

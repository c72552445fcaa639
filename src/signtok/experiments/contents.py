"""Digests of what a run reads, so that it is done again when any byte of that changes."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from signtok.core import Clip, SigntokError, digest, progress
from signtok.corpora import read_corpus
from signtok.corpora.images import image_hashes, is_image_set, read_images
from signtok.parallel.workers import core_count, run_jobs
from signtok.store import Store


@dataclass(frozen=True)
class Contents:
    """An input that cannot be read has an empty digest. Its run fails, and says why."""

    reads: bool = True  # False where no run exists that the digests could be compared with.
    known: dict[str, str] = field(default_factory=dict)

    def of_clips(self, clips: Sequence[Clip]) -> str:
        files, hashes = list(dict.fromkeys(path for clip in clips for path in clip.files)), {}
        with progress("Reading the corpus", len(files)) as show:
            for place, content in run_jobs(self.of_file, files, core_count(), "threads"):
                hashes[files[place]] = content
                show(len(hashes))
        rows = [(clip.key(clip.id, clip.text), clip.split, dict(clip.columns)) for clip in clips]
        return digest(rows, [[hashes[path] for path in clip.files] for clip in clips])

    def of_file(self, path: str | Path | None) -> str:
        """A file, or the files of a folder."""
        path = path and Path(path).expanduser()
        return Store().content_hash(path) if self.reads and path and os.access(path, os.R_OK) else ""

    def of_set(self, name: str | None) -> str:
        """A set of images, or a corpus."""
        if name and self.reads and name not in self.known:
            with suppress(SigntokError, OSError):
                self.known[name] = self._of_set(Path(name))
        return self.known.get(name or "", "")

    def _of_set(self, path: Path) -> str:
        if not is_image_set(path):
            return self.of_clips(read_corpus(path, text_column=None))
        try:
            images = read_images(path)
        except SigntokError:
            images = read_images(path, labelled=False)  # One to adapt to.
        return digest([(image.label, image.split) for image in images], image_hashes(images))

"""What the page shows of a video, and what it hands back."""

import threading
from collections.abc import Iterable
from concurrent.futures import CancelledError
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from signtok.api.models import Model
from signtok.api.translating import timed_text
from signtok.core import Clip, SigntokError
from signtok.core.pose import FOUND
from signtok.core.translation import Translation
from signtok.media import probe
from signtok.model.attribution import word_sources
from signtok.runtime.weights import NETWORKS, fetch_weights
from signtok.segmentation.long_input import Recording, Utterance
from signtok.segmentation.sentences import sentences
from signtok.subtitles.write import corpus_rows
from signtok.tracking.export import BODY_LIMBS, HAND_LIMBS
from signtok.tracking.networks import network
from signtok.tracking.tracks import points_of

MAX_VIDEO_SECONDS = 600.0  # The whole skeleton goes into one answer.
BODY_POINTS = sorted({point for limb in BODY_LIMBS for point in limb})
LIMBS = {
    "body": [[BODY_POINTS.index(point) for point in limb] for limb in BODY_LIMBS],
    "left_hand": HAND_LIMBS,
    "right_hand": HAND_LIMBS,
}


def load_for_videos(folder: str | Path) -> Model:
    model = Model.load(folder)
    if not model.reads_recordings:
        raise SigntokError(
            f"{folder} reads symbols or arrays, and the page takes videos. Use 'signtok translate'."
        )
    fetch_weights()
    return model


def warm_up() -> None:
    """Load the tracker's networks, of which each thread has its own."""
    for name in NETWORKS:
        network(name)


def view(model: Model, video: Path, name: str, stop: threading.Event) -> dict[str, Any]:
    """A video's translations, where their words came from, and its skeleton. Nothing is stored.

    Once `stop` is set, it raises CancelledError at the next sentence or block of frames.
    """
    clip = Clip(id=name, video=video)
    info = probe(clip)
    frames, segments = list[dict[str, Any]](), list[dict[str, Any]]()
    fps = model.tokenizer.settings.fps

    def watch(first: int, block: np.ndarray) -> None:
        _check_wanted(stop)
        # A new signer's turn starts a little early. The last line keeps its own signer's skeleton.
        kept = max(round(segments[-1]["end"] * fps) - first, 0) if segments else 0
        body, _, left, right = points_of(block[kept:], (0,))
        parts = zip(body[:, BODY_POINTS], left, right, strict=True)
        shown = [dict(zip(LIMBS, map(_points, one), strict=True)) for one in parts]
        frames[first + kept : first + len(block)] = shown
        _check_length(len(frames) / fps)  # A file may understate its length.

    _check_length(info.seconds)
    recording = Recording.open(clip, model, store=None)
    for utterance, translation in sentences(model, recording, watch=watch):
        _check_wanted(stop)
        if translation.text is not None:
            segments.append(asdict(translation) | {"words": _words(model, utterance, translation)})
    return {
        "seconds": len(frames) / fps,
        "width": info.width,
        "height": info.height,
        "segments": sorted(segments, key=lambda one: one["start"]),
        "warning": recording.warning,
        "skeleton": {"fps": fps, "limbs": LIMBS, "frames": frames},
    }


def export(translations: Iterable[Translation], format: str, video_name: str) -> str:
    """Subtitles, an ELAN file, or corpus rows (`csv`), for a file that is to lie beside the video."""
    if format == "csv":
        return corpus_rows(translations)
    return "".join(timed_text(translations, format, Path(video_name), None))


def _words(model: Model, utterance: Utterance, translation: Translation) -> list[dict[str, Any]]:
    """Each with its `weights`, which say how much it rests on each moment of the line."""
    if model.signs or not model.ensemble:
        times = np.linspace(translation.start or 0, translation.end or 0, 2 * len(utterance.tokens) + 1)[1::2]
        found = [(one, (times >= (one.start or 0)) & (times <= (one.end or 0))) for one in translation.words]
    else:
        sources = word_sources(model.ensemble, utterance.tokens, translation.text or "")
        # The characters of a lone spelled word each have its confidence.
        words = translation.words * (len(sources) if len(translation.words) == 1 else 1)
        found = [
            (replace(word, text=text), utterance.over_time(weights))
            for word, (text, weights) in zip(words, sources, strict=False)
        ]
    return [asdict(word) | {"weights": weights.astype(float).round(2).tolist()} for word, weights in found]


def _check_wanted(stop: threading.Event) -> None:
    if stop.is_set():
        raise CancelledError


def _check_length(seconds: float) -> None:
    if seconds > MAX_VIDEO_SECONDS + 1:
        raise SigntokError(
            f"The page takes up to {MAX_VIDEO_SECONDS / 60:.0f} minutes of video. Use 'signtok translate'."
        )


def _points(points: np.ndarray) -> list[list[int] | None] | None:
    """points: (count, 4). None stands for a point, or a whole part, that was not seen."""
    seen = points[:, 3] > FOUND
    places = points[:, :2].round().astype(int).tolist()
    if not seen.any():
        return None
    return [place if is_seen else None for place, is_seen in zip(places, seen, strict=True)]

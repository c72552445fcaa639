"""Videos to .pose files."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from signtok.api.names import input_names
from signtok.config.reading import read_settings
from signtok.config.settings import TokenizerSettings
from signtok.core import Box, Clip, SigntokError, check_outputs
from signtok.core.signers import warn_of_signers
from signtok.corpora.inputs import InputOptions, clip_of, clip_template, expanded
from signtok.media import VideoInfo, probe
from signtok.parallel.workers import map_clips
from signtok.results import TrackResult
from signtok.store import Store
from signtok.tokenizers.work import Work, prepare, tracking_work
from signtok.tracking.export import write_overlay, write_pose
from signtok.tracking.tracks import track_clip

POSE, OVERLAY = ".pose", ".overlay.mp4"


def track(
    videos: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    overlay: bool = False,
    overwrite: bool = False,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[InputOptions],
) -> TrackResult:
    """Write <name>.pose for each video; with `overlay`, also <name>.overlay.mp4.

    A pose has the video's own rate, unless `tokenizer.fps` is set.
    Returns `frames`, and the shares of them in which hands were found.
    """
    user_settings = read_settings(config, settings).tokenizers[0]
    clips = [clip_of(video, clip_template(**options)) for video in expanded(videos)]
    if not clips:
        raise SigntokError("There is nothing to track. Name at least one video.")
    works = map_clips(partial(_estimate, user_settings), clips)
    names = input_names(clips, "Track them into different folders.")
    clips = [replace(clip, id=name) for clip, name in zip(clips, names, strict=True)]

    endings = (POSE, OVERLAY) if overlay else (POSE,)
    files = [Path(out, clip.id + ending) for clip in clips for ending in endings]
    check_outputs(files, [config, *(clip.video for clip in clips)], overwrite)
    prepare(sum(works, Work()), len(clips), Store())
    work = partial(_track_one, Path(out), user_settings, overlay, overwrite)
    hands, signers = zip(*map_clips(work, clips, [one.seconds for one in works], "Tracking"), strict=True)
    warn_of_signers(clips, signers)
    found = np.concatenate(hands)
    left, right = found.mean(axis=0).tolist()
    either = float(found.any(axis=1).mean())
    return TrackResult(frames=len(found), left_found=left, right_found=right, any_hand_found=either)


def _rate(info: VideoInfo, user_settings: TokenizerSettings) -> float:
    return user_settings.fps if "fps" in user_settings.model_fields_set else info.fps


def _estimate(user_settings: TokenizerSettings, clip: Clip) -> Work:
    if clip.video is None:
        raise SigntokError(f"{clip.id} is not a video. Name a video file or a folder of frames.")
    info = probe(clip)
    return tracking_work(info.seconds * _rate(info, user_settings))


def _track_one(
    out: Path, user_settings: TokenizerSettings, overlay: bool, overwrite: bool, clip: Clip
) -> tuple[np.ndarray, tuple[Box, ...]]:
    info = probe(clip)
    tracked = track_clip(clip, user_settings.tracker, _rate(info, user_settings), Store())
    write_pose(tracked, clip, info, out / (clip.id + POSE), overwrite)
    if overlay:
        write_overlay(tracked, clip, out / (clip.id + OVERLAY), overwrite)
    return tracked.found(), tracked.signers

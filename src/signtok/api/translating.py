"""Inputs of any length to timed text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from signtok.api.names import output_names
from signtok.core.errors import SigntokError, raise_all, suggest
from signtok.core.files import replacing
from signtok.core.records import Clip
from signtok.core.report import progress
from signtok.core.translation import Translation
from signtok.corpora.inputs import BoxLike, Time, expanded
from signtok.model.model import Model
from signtok.model.transcripts import Transcript, transcript_by_cues, transcripts_by_pauses, whole_transcripts
from signtok.subtitles.write import srt_lines, text_lines, vtt_lines

FORMATS = ("text", "srt", "vtt", "eaf")


def translate(
    model: Model | str | Path,
    inputs: str | Path | Iterable[str | Path],
    *,
    out: str | Path | TextIO | None = None,
    format: str | None = None,
    cuts: str | Path = "pauses",
    tier: str | None = None,
    pause: float | None = None,
    start: Time = None,
    end: Time = None,
    box: BoxLike = None,
    rate: float | None = None,
) -> list[Translation]:
    """One translation for each sentence of the inputs.

    `cuts` is "pauses", "none", or a subtitle or ELAN file. `out` is a file, whose suffix is the default
    `format`; a folder, for one subtitle file an input; or a stream, which gets each line when it is ready.
    """
    sources = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    out = Path(out) if isinstance(out, str) else out
    format = choose_format(format, out)
    check_output(out, format, [*sources, cuts])
    model = model if isinstance(model, Model) else Model.load(model)
    clips = model.clips_of(sources if model.reads_symbols else expanded(sources), start, end, box, rate)
    if not model.reads_recordings and (format != "text" or cuts not in ("pauses", "none")):
        raise SigntokError(
            "This model reads symbols or arrays, which have no times. Leave out --format and --cuts."
        )
    if format != "text" and len(clips) > 1 and out and not isinstance(out, Path):
        raise SigntokError("Each input needs a subtitle file of its own. Name a folder with -o.")
    files = (
        _files_in(out, clips, format)
        if isinstance(out, Path) and _is_folder(out, format, len(clips))
        else None
    )

    if cuts not in ("pauses", "none"):
        if len(clips) != 1:
            raise SigntokError(f"{cuts} has the times of one recording. Name one input.")
        transcripts = [transcript_by_cues(model, clips[0], Path(cuts), tier)]
    elif cuts == "pauses" and model.reads_recordings:
        transcripts = transcripts_by_pauses(model, clips, pause)
    else:
        transcripts = whole_transcripts(model, clips)
    if files:
        return [
            one for own, file in zip(transcripts, files, strict=True) for one in _write([own], format, file)
        ]
    return _write(transcripts, format, out)


def timed_text(
    translations: Iterable[Translation], format: str, video: Path | None, folder: Path | None
) -> Iterator[str]:
    """The parts of a subtitle or ELAN file that is to lie in `folder`."""
    if format == "eaf":
        from signtok.subtitles.write_elan import elan_document

        return iter([elan_document(translations, video, folder)])
    return (srt_lines if format == "srt" else vtt_lines)(translations)


def choose_format(format: str | None, out: object) -> str:
    suffix = out.suffix.lower()[1:] if isinstance(out, Path) else ""
    format = format or (suffix if suffix in FORMATS else "text")
    if format not in FORMATS:
        raise SigntokError(f"Unknown format '{format}'. {suggest(format, FORMATS)}")
    return format


def check_output(out: object, format: str, inputs: Sequence[str | Path]) -> None:
    if isinstance(out, Path):
        if out.is_dir() and format == "text":
            raise SigntokError(f"{out} is a folder. Give -o the name of a text file, or add --format.")
        if out.resolve() in {Path(os.path.realpath(name)) for name in inputs}:
            raise SigntokError(f"{out} is one of the inputs, and would be lost. Give -o another name.")


def _is_folder(out: Path, format: str, inputs: int) -> bool:
    return format != "text" and (inputs > 1 or out.is_dir())


def _files_in(folder: Path, clips: Sequence[Clip], format: str) -> list[Path]:
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower()[1:] in FORMATS):
        raise SigntokError(f"{folder} is a file's name, and each input needs its own. Give -o a folder.")
    stems = [path.resolve().name if (path := Path(clip.id)).is_dir() else path.stem for clip in clips]
    files = [folder / f"{name}.{format}" for name in output_names(clips, stems, "Use different folders.")]
    # A recording's own annotations often have just this name.
    raise_all([f"{file} exists. Move it, or give -o another folder." for file in files if file.exists()])
    return files


def _write(transcripts: Sequence[Transcript], format: str, out: Path | TextIO | None) -> list[Translation]:
    made: list[Translation] = []

    def translations() -> Iterator[Translation]:
        for transcript in transcripts:
            # Lines in a stream show their own progress.
            is_silent = transcript.seconds and (out is None or isinstance(out, Path))
            for one in _with_progress(transcript) if is_silent else transcript.translations:
                made.append(one)
                yield one

    def write(stream: TextIO, folder: Path) -> None:
        if format == "text":
            parts = text_lines(translations(), named=len(transcripts) > 1)
        else:
            parts = timed_text(translations(), format, transcripts[0].clip.video, folder)
        for part in parts:
            stream.write(part)
            stream.flush()

    if out is None:
        return list(translations())
    if isinstance(out, Path):
        with replacing(out) as scratch, scratch.open("w", encoding="utf-8") as file:
            write(file, out.parent)
    else:
        write(out, Path())
    return made


def _with_progress(transcript: Transcript) -> Iterator[Translation]:
    with progress("Translating", transcript.seconds or 1) as show:
        for one in transcript.translations:
            show((one.end or 0) - (transcript.clip.start or 0))
            yield one

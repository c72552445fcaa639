"""Inputs of any length to timed text."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO, Unpack, get_args

from signtok.api.models import Model
from signtok.api.names import input_names
from signtok.core import Clip, SigntokError, atomic_write, check_outputs, progress, suggest
from signtok.core.files import PICTURES
from signtok.core.stamps import cached_folder_stamps
from signtok.core.translation import Translation
from signtok.corpora.disk import SIGNING
from signtok.corpora.inputs import InputOptions, expanded
from signtok.segmentation.transcripts import (
    Transcript,
    transcript_by_cues,
    transcripts_by_pauses,
    whole_transcripts,
)
from signtok.subtitles.write import Format, srt_lines, text_lines, vtt_lines

FORMATS = get_args(Format)

Inputs = str | Path | Iterable[str | Path]


@cached_folder_stamps()
def translate(
    model: Model | str | Path,
    inputs: Inputs,
    *,
    out: str | Path | TextIO | None = None,
    format: str | None = None,
    overwrite: bool = False,
    cuts: str | Path = "pauses",
    tier: str | None = None,
    pause: float | None = None,
    **options: Unpack[InputOptions],
) -> list[Translation]:
    """One translation for each sentence of the inputs.

    `cuts` is "pauses", "none", or a subtitle or ELAN file. `out` is a file, whose suffix is the default
    `format`; a folder, for one subtitle file an input; or a stream, which gets each line when it is ready.
    """
    out = Path(out) if isinstance(out, str) else out
    format = choose_format(format, out)
    model = model if isinstance(model, Model) else Model.load(model)
    sources = sources_of(model, inputs)
    clips = model.clips_of(sources, **options)
    if not model.reads_recordings and (format != "text" or cuts not in ("pauses", "none")):
        raise SigntokError(
            "This model reads symbols or arrays, which have no times. Leave out --format and --cuts."
        )
    if format != "text" and len(clips) > 1 and out and not isinstance(out, Path):
        raise SigntokError("Each input needs a subtitle file of its own. Name a folder with -o.")
    files = []
    if isinstance(out, Path):
        is_folder = format != "text" and (len(clips) > 1 or out.is_dir())
        files = _files_in(out, clips, format) if is_folder else [out]
        check_text_files(files, [*sources, cuts, *model.files], overwrite)

    if cuts not in ("pauses", "none"):
        if len(clips) != 1:
            raise SigntokError(f"{cuts} has the times of one recording. Name one input.")
        transcripts = [transcript_by_cues(model, clips[0], Path(cuts), tier)]
    elif cuts == "pauses" and model.reads_recordings:
        transcripts = transcripts_by_pauses(model, clips, pause)
    else:
        transcripts = whole_transcripts(model, clips)
    if len(files) > 1:
        pairs = zip(transcripts, files, strict=True)
        return [one for own, file in pairs for one in _write([own], format, file, overwrite)]
    return _write(transcripts, format, files[0] if files else out, overwrite)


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


def check_text_files(files: Sequence[Path], inputs: Iterable[str | Path], overwrite: bool) -> None:
    for file in files:
        if file.is_dir():
            raise SigntokError(f"{file} is a folder. Give -o the name of a text file, or add --format.")
        # With the output's name forgotten in "-o *.mp4", the first video takes its place.
        if file.suffix.lower() in SIGNING | PICTURES:
            raise SigntokError(f"{file} is no name for text. Give -o a name such as talk.txt or talk.srt.")
    check_outputs(files, inputs, overwrite)


def sources_of(model: Model, inputs: Inputs) -> list[str | Path]:
    """The inputs, with their wildcards expanded."""
    sources = [inputs] if isinstance(inputs, str | Path) else list(inputs)
    return sources if model.reads_symbols else expanded(sources)


def _files_in(folder: Path, clips: Sequence[Clip], format: str) -> list[Path]:
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower()[1:] in FORMATS):
        raise SigntokError(f"{folder} is a file's name, and each input needs its own. Give -o a folder.")
    return [folder / f"{name}.{format}" for name in input_names(clips, "Use different folders.")]


def _write(
    transcripts: Sequence[Transcript], format: str, out: Path | TextIO | None, overwrite: bool
) -> list[Translation]:
    written: list[Translation] = []

    def translations() -> Iterator[Translation]:
        for transcript in transcripts:
            # Lines in a stream show their own progress.
            is_silent = transcript.seconds and (out is None or isinstance(out, Path))
            for one in _with_progress(transcript) if is_silent else transcript.translations:
                written.append(one)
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
        with atomic_write(out, overwrite=overwrite) as scratch, scratch.open("w", encoding="utf-8") as file:
            write(file, out.parent)
    else:
        write(out, Path())
    return written


def _with_progress(transcript: Transcript) -> Iterator[Translation]:
    with progress("Translating", transcript.seconds or 1) as show:
        for one in transcript.translations:
            show((one.end or 0) - (transcript.clip.start or 0))
            yield one

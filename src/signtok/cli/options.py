"""The `signtok` app, and the options that its commands share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from signtok.core import CorpusSource, SigntokError, score_names

app = App(
    name="signtok",
    help="Train a sign language translator on your own videos, and translate new ones.",
    default_parameter=Parameter(negative=(), consume_multiple=False),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)

FLAG = Parameter(show_default=False)
Json = Annotated[bool, FLAG, Parameter(help="Print the result as one JSON value.")]
Overwrite = Annotated[bool, FLAG, Parameter(help="Replace outputs that exist, but never an input.")]
Assignments = Annotated[
    list[str] | None, Parameter(name="--set", help="One setting, as key=value. May be repeated.")
]
Corpus = Annotated[Path, Parameter(help="A table, a release's folder, pickles, or ELAN or subtitle files.")]
ModelFolder = Annotated[Path, Parameter(help="The folder that `train` wrote.")]
Split = Annotated[str, Parameter(help="The split to score, or 'all'.")]
Convention = Annotated[score_names.Convention, Parameter(help="Whose way of scoring.")]
Minutes = Annotated[float | None, Parameter(help="Wall time for fitting; the schedule adapts to it.")]
Rate = Annotated[float | None, Parameter(help="Frames a second, where files state none or a wrong one.")]
Layout = Annotated[
    str | None, Parameter(help="The order of the parts in arrays of keypoints, such as pose,left,right.")
]
Ray = Annotated[str | None, Parameter(help="Run on the Ray cluster at this address.")]
Out = Annotated[Path, Parameter(name=["--out", "-o"], help="The folder to write to.")]


def settings_of(assignments: list[str] | None) -> dict[str, Any]:
    from signtok.config.reading import parse_assignments  # Not for --help to wait for.

    return parse_assignments(assignments or [])


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SettingsOptions:
    config: Annotated[Path | None, Parameter(help="A YAML file of settings.")] = None
    settings: Assignments = None

    def keywords(self) -> dict[str, Any]:
        """The fields, as the API's functions take them."""
        return asdict(self) | {"settings": settings_of(self.settings)}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class TrainingOptions(SettingsOptions):
    minutes: Minutes = None
    overwrite: Overwrite = False


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ClipOptions:
    start: Annotated[str | None, Parameter(help="Begin at this time: 62.5 or 00:01:02.5.")] = None
    end: Annotated[str | None, Parameter(help="Stop at this time.")] = None
    box: Annotated[
        str | None, Parameter(help="Where the signer is: left,top,right,bottom, in pixels or fractions.")
    ] = None
    rate: Rate = None


@Parameter(name="*", group="Reading the corpus")
@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    tier: Annotated[
        tuple[str, ...] | None,
        Parameter(
            help="The ELAN tier with the sentences, a pattern, or TIER=VIDEO. Repeat it for each signer."
        ),
    ] = None
    partial: Annotated[
        bool, FLAG, Parameter(help="Go on without the clips that are missing or faulty, and name them.")
    ] = False
    media: Annotated[Path | None, Parameter(help="Where the videos or keypoints are.")] = None
    rate: Rate = None
    encoding: Annotated[
        str | None, Parameter(help="The code page of text files that are not Unicode, such as cp1254.")
    ] = None
    columns: Annotated[
        tuple[str, ...] | None,
        Parameter(
            help="A table's name for a column, as in text=Gloss, or its number without a header. Repeat it."
        ),
    ] = None
    layout: Layout = None

    def of(self, corpus: Path) -> CorpusSource:
        columns: dict[str, str | int] = {}
        for pair in self.columns or ():
            ours, equals, theirs = pair.partition("=")
            if not equals or ours in columns:
                raise SigntokError(f"Cannot read --columns {pair}. Name each column once, as in text=Gloss.")
            columns[ours] = int(theirs) if theirs.isdecimal() else theirs
        options: dict[str, Any] = asdict(self) | {"columns": columns or None}
        return CorpusSource(corpus, **options)


# cyclopts needs a default for each group of options.
SETTINGS, TRAINING, CLIP, CORPUS = SettingsOptions(), TrainingOptions(), ClipOptions(), CorpusOptions()

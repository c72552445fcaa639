"""The `signtok` app, and the options that its commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

app = App(
    name="signtok",
    help="Train a sign language translator on your own videos, and translate new ones.",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)

Json = Annotated[bool, Parameter(help="Print the result as one JSON value.", show_default=False)]
Config = Annotated[Path | None, Parameter(help="A YAML file of settings.")]
Assignments = Annotated[
    list[str] | None,
    Parameter(name="--set", help="One setting, as key=value. May be repeated.", consume_multiple=False),
]
Corpus = Annotated[Path, Parameter(help="A table, a release's folder, pickles, or ELAN or subtitle files.")]
ModelFolder = Annotated[Path, Parameter(help="The folder that `train` wrote.")]
Split = Annotated[str, Parameter(help="The split to score, or 'all'.")]
Convention = Annotated[Literal["standard", "nslt", "signjoey"], Parameter(help="Whose way of scoring.")]
Start = Annotated[str | None, Parameter(help="Begin at this time: 62.5 or 00:01:02.5.")]
End = Annotated[str | None, Parameter(help="Stop at this time.")]
Box = Annotated[
    str | None, Parameter(help="Where the signer is: left,top,right,bottom, in pixels or fractions.")
]
Minutes = Annotated[float | None, Parameter(help="Wall time for fitting; the schedule adapts to it.")]
Overwrite = Annotated[
    bool, Parameter(help="Replace outputs that exist, but never an input.", show_default=False)
]
Rate = Annotated[float | None, Parameter(help="Frames a second, where files state none or a wrong one.")]
Layout = Annotated[
    str | None, Parameter(help="The order of the parts in arrays of keypoints, such as pose,left,right.")
]
Ray = Annotated[str | None, Parameter(help="Run on the Ray cluster at this address.")]
Out = Annotated[Path, Parameter(name=["--out", "-o"], help="The folder to write to.")]


def settings_of(assignments: list[str] | None) -> dict[str, Any]:
    from signtok.config.reading import parse_assignments  # Not for --help to wait for.

    return parse_assignments(assignments or [])

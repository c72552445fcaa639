"""Training and loading."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from signtok.config.reading import minutes_setting, read_settings
from signtok.core import Clip, CorpusLike, SigntokError, log
from signtok.core.stamps import cached_folder_stamps
from signtok.core.translation import Translation
from signtok.corpora.header import tidy
from signtok.corpora.inputs import InputLike, InputOptions, clip_of, clip_template
from signtok.corpora.poses import lacks_picture_size
from signtok.evaluation.evaluate import evaluate
from signtok.model.model import Pipeline
from signtok.results import Evaluation, TrainResult


class Model(Pipeline):
    """A trained model, as `load` gives it."""

    def translate(self, source: InputLike, **options: Unpack[InputOptions]) -> Translation:
        """One sentence from a video, folder of frames, keypoints or an array; or from a string of symbols.

        With `fps`, it may be RGB frames: uint8 (time, height, width, 3), or any iterable of frames.
        """
        return self.translate_many([source], **options)[0]

    def translate_many(
        self, sources: Iterable[InputLike], **options: Unpack[InputOptions]
    ) -> list[Translation]:
        """The same results as `translate` on each, sooner."""
        return self.translate_clips(self.clips_of(sources, **options))

    @cached_folder_stamps()
    def evaluate(
        self,
        corpus: CorpusLike,
        split: str = "test",
        convention: str = "standard",
        *,
        report: str | Path | None = None,
        overwrite: bool = False,
    ) -> Evaluation:
        """Scores with their intervals; under `blind`, those of a guess that ignores the signing.

        Clips that the model has seen are left out, unless `split` says that they are train or dev clips.
        `report` names an HTML file to write, with scores by signer and length, and the worst clips.
        """
        page = Path(report) if report else None
        return Evaluation(evaluate(self, corpus, split, convention, page, overwrite))

    def clips_of(self, sources: Iterable[InputLike], **options: Unpack[InputOptions]) -> list[Clip]:
        template = clip_template(**options)
        if self.reads_symbols:
            return [self._symbol_clip(source) for source in sources]
        wants_keypoints = "pose" in self.tokenizer.columns
        clips = [clip_of(source, template, wants_keypoints) for source in sources]
        if self.config.from_poses and any(clip.has("video") for clip in clips):
            log.warning(
                "This model was trained on pose files, and videos go through signtok's tracker. Unless "
                "'signtok track' made those files, give it poses from the program that did."
            )
        if wants_keypoints and not self.config.from_poses and any(map(lacks_picture_size, clips[:1])):
            log.warning(
                "These keypoints are fractions of a picture, which is taken to be square. "
                "This model was trained on videos, so give the picture's size, as in --layout 1280x720."
            )
        return clips

    def _symbol_clip(self, source: InputLike) -> Clip:
        symbols = str(source) if isinstance(source, str | Path) else "<frames>"
        assert self.ensemble is not None
        assert self.ensemble.source.symbols is not None
        known, column = self.ensemble.source.symbols.units, self.tokenizer.settings.column.lower()
        if set(known).isdisjoint(tidy(symbols).split()):
            raise SigntokError(
                f"This model translates '{column}' symbols, and knows none in '{symbols}'. "
                f'Give them in quotes, as in "{" ".join(known[:3])}".'
            )
        return Clip(id=symbols, columns={column: tidy(symbols)})


@cached_folder_stamps()
def train(
    corpus: CorpusLike,
    out: str | Path,
    *,
    minutes: float | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    base: str | Path | None = None,
) -> TrainResult:
    """Train a model into the folder `out`, or finish an interrupted run there.

    `settings`, such as {"training.epochs": 20}, win over the YAML file `config`.
    `base` is the folder of a model to fine-tune, which `--from` names on the command line.
    Returns the dev scores and `resumed_from_step`.
    """
    user_settings = read_settings(config, settings, minutes_setting(minutes))
    from signtok.training.train import train_model  # Translating should not wait for this import.

    first = None if base is None else load(base, device=user_settings.training.device)
    return TrainResult(train_model(corpus, Path(out), user_settings, overwrite, first, config))


def load(folder: str | Path, *, device: str | None = None) -> Model:
    """Open a model that `train` wrote. `device` is "auto", "cpu" or "cuda", as in `training.device`."""
    return Model.load(folder, device)

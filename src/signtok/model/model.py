"""A trained model: from clips to tokens to translations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from signtok.core import Clip, SigntokError
from signtok.core.folders import files_in
from signtok.core.tokens import Tokens, check_widths
from signtok.core.translation import Translation
from signtok.corpora.seen import SeenClips
from signtok.model.confidence import Candidates, Verdict
from signtok.model.ensemble import Ensemble
from signtok.model.folder import FILES, ModelConfig, load_folder
from signtok.model.single_signs import SignReader
from signtok.tokenizers.base import Tokenizer
from signtok.tokenizers.footage import footage_of
from signtok.tokenizers.runner import tokenize_clips

LONG_SENTENCE = 20.0  # Seconds.


@dataclass(frozen=True, repr=False)
class Pipeline:
    config: ModelConfig
    tokenizer: Tokenizer
    ensemble: Ensemble | None  # A model of single signs may do without.
    signs: SignReader | None
    seen_json: bytes
    folder: Path

    @classmethod
    def load(cls, folder: str | Path, device: str | None = None) -> Self:
        model = cls(*load_folder(Path(folder), device), Path(folder).absolute())
        if model.tokenizer.fingerprint != model.config.fingerprint:
            raise SigntokError(
                f"{folder} was trained on other tokens than its settings give here. Undo any edit to the "
                "'tokenizer' part of model.json, or upgrade signtok."
            )
        return model

    def translate_clips(self, clips: Sequence[Clip]) -> list[Translation]:
        return self.translate_tokens(clips, tokenize_clips(self.tokenizer, clips))

    def translate_tokens(self, clips: Sequence[Clip], tokens: Sequence[Tokens]) -> list[Translation]:
        check_widths(clips, [one.spans for one in tokens], self.config.spans).report()
        verdicts = self._verdicts([one for one in tokens if one.has_signer])
        pairs = zip(clips, tokens, strict=True)
        return [translation_of(clip, one, next(verdicts) if one.has_signer else None) for clip, one in pairs]

    def _verdicts(self, clips: Sequence[Tokens]) -> Iterator[Verdict]:
        config, search = self.config, self.config.settings.search
        if self.signs and config.signs:
            for tokens, found in zip(clips, self.signs.read(clips, self.ensemble, search), strict=True):
                yield self.signs.verdict(tokens, *found, config.signs)
        elif self.ensemble:
            for tokens, nbest in zip(clips, self.ensemble.search(clips, search), strict=True):
                candidates = Candidates(self.ensemble, nbest, search)
                yield candidates.verdict(config.calibration, len(tokens) / config.longest_clip)

    def seen_in(self, clip: Clip) -> str | None:
        """The split in which this model, or one that it came from, had the clip."""
        return self.seen.split_of(clip.id, footage_of(self.tokenizer, clip))

    @cached_property
    def seen(self) -> SeenClips:
        return SeenClips.parse(self.seen_json, self.folder)

    @property
    def files(self) -> list[Path]:
        return files_in(self.folder, FILES)

    @property
    def sentence_seconds(self) -> float:
        """The longest sentence to expect. A model of format 1 knows only its longest clip, however odd."""
        return self.config.sentence_seconds or min(self.config.longest_seconds or 0, LONG_SENTENCE)

    @property
    def reads_recordings(self) -> bool:
        """Whether inputs are videos or poses, which have times."""
        return all({"video", "pose"}.intersection(one.columns) for one in self.tokenizer.members)

    @property
    def reads_symbols(self) -> bool:
        """Whether an input is a string of symbols. Those that are recognized in a video do not count."""
        return not self.tokenizer.columns


def translation_of(clip: Clip, tokens: Tokens, verdict: Verdict | None) -> Translation:
    """Without a verdict, no signer was found."""
    start = None if tokens.seconds is None else round(clip.start or 0.0, 3)
    end = tokens.seconds and round(clip.end or (start or 0) + tokens.seconds, 3)
    translation = Translation(input=clip.id, start=start, end=end, text=None, confidence=0.0, unsure=True)
    if not verdict:
        return translation
    words = tuple(word.retimed(lambda time: min((start or 0) + time, end or 0)) for word in verdict.words)
    return replace(translation, **verdict._replace(words=words)._asdict(), unsure=verdict.doubt is not None)

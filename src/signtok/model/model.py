"""A trained model: translate and evaluate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from signtok.core.errors import SigntokError, raise_all
from signtok.core.folders import files_in
from signtok.core.outputs import check_outputs
from signtok.core.records import Clip
from signtok.core.report import log
from signtok.core.source import CorpusLike
from signtok.core.stamps import folder_stamps_held
from signtok.core.tokens import Span, Tokens
from signtok.core.translation import Translation
from signtok.corpora import corpus_files, read_corpus
from signtok.corpora.header import tidy
from signtok.corpora.inputs import BoxLike, Time, clip_of
from signtok.corpora.poses import lacks_picture_size
from signtok.corpora.seen import (
    SeenClips,
    clips_to_score,
    copied_from_training,
    flatters,
    require_unseen,
    with_remembered_splits,
)
from signtok.corpora.splits import split_name
from signtok.metrics import quick_score, score_texts, score_values
from signtok.metrics.scores import check_convention
from signtok.model.confidence import Candidates
from signtok.model.ensemble import Ensemble
from signtok.model.folder import FILES, Card, load_folder
from signtok.tokenizers import Tokenizer, build_tokenizer, tokenize_clips
from signtok.tokenizers.footage import footage_in, footage_of

LONG_SENTENCE = 20.0  # Seconds.


@dataclass(frozen=True, repr=False)
class Model:
    card: Card
    ensemble: Ensemble
    seen_json: bytes
    folder: Path

    @classmethod
    def load(cls, folder: str | Path, device: str | None = None) -> "Model":
        model = cls(*load_folder(Path(folder), device), Path(folder).absolute())
        if model.tokenizer.fingerprint != model.card.fingerprint:
            raise SigntokError(
                f"{folder} was trained on other tokens than its settings give here. Undo any edit to the "
                "'tokenizer' part of model.json, or upgrade signtok."
            )
        return model

    def translate(
        self,
        source: str | Path,
        *,
        start: Time = None,
        end: Time = None,
        box: BoxLike = None,
        rate: float | None = None,
        layout: str | None = None,
    ) -> Translation:
        """One sentence from a video, folder of frames, keypoints or an array; or from a string of symbols."""
        return self.translate_many([source], start=start, end=end, box=box, rate=rate, layout=layout)[0]

    def translate_many(
        self,
        sources: Iterable[str | Path],
        *,
        start: Time = None,
        end: Time = None,
        box: BoxLike = None,
        rate: float | None = None,
        layout: str | None = None,
    ) -> list[Translation]:
        """The same results as `translate` on each, sooner."""
        return self.translate_clips(self.clips_of(sources, start, end, box, rate, layout))

    def clips_of(
        self,
        sources: Iterable[str | Path],
        start: Time,
        end: Time,
        box: BoxLike,
        rate: float | None = None,
        layout: str | None = None,
    ) -> list[Clip]:
        if self.reads_symbols:
            return [self._symbol_clip(str(source)) for source in sources]
        wants_keypoints = "pose" in self.tokenizer.columns
        clips = [clip_of(source, start, end, box, rate, layout, wants_keypoints) for source in sources]
        if self.card.from_poses and any(clip.video for clip in clips):
            log.warning(
                "This model was trained on pose files, and videos go through signtok's tracker. Unless "
                "'signtok track' made those files, give it poses from the program that did."
            )
        if wants_keypoints and not self.card.from_poses and any(map(lacks_picture_size, clips[:1])):
            log.warning(
                "These keypoints are fractions of a picture, which is taken to be square. "
                "This model was trained on videos, so give the picture's size, as in --layout 1280x720."
            )
        return clips

    @folder_stamps_held()
    def evaluate(
        self,
        corpus: CorpusLike,
        split: str = "test",
        convention: str = "standard",
        *,
        report: str | Path | None = None,
        overwrite: bool = False,
    ) -> dict[str, Any]:
        """Scores with their intervals; under `blind`, those of a guess that ignores the signing.

        Clips that the model has seen are left out, unless `split` says that they are train or dev clips.
        `report` names an HTML file to write, with scores by signer and length, and the worst clips.
        """
        check_convention(convention)
        if report and (Path(report).suffix.lower() not in (".html", ".htm") or Path(report).is_dir()):
            raise SigntokError(
                f"The report is a web page, so {report} cannot hold it. Name a file such as report.html."
            )
        every = read_corpus(corpus)
        check_outputs([Path(report)] if report else [], corpus_files(corpus, every), overwrite)
        split = split_name(split)
        clips, tokens, seen_count = self._unseen(every, split, corpus)
        translations = self.translate_tokens(clips, tokens)
        if empty := [one.input for one in translations if one.text is None]:
            log.warning("%d clips show no signer and count as wrong, such as '%s'.", len(empty), empty[0])
        references = [clip.text for clip in clips]
        blind = score_values([self.card.blind_guess] * len(clips), references, convention)
        scores = score_texts([one.text or "" for one in translations], references, convention).to_json() | {
            "split": split,
            "seen_in_training": seen_count,
            "no_signer": len(empty),
            "blind": {"text": self.card.blind_guess, **blind},
            "translations": [
                {"id": clip.id, "hypothesis": one.text or "", "reference": clip.text}
                for clip, one in zip(clips, translations, strict=True)
            ],
        }
        first = self.card.settings.tokenizers[0]
        if first.kind == "glosses" and all(
            glosses := [clip.columns.get(first.column.lower(), "") for clip in clips]
        ):
            scores["gloss_wer"] = quick_score("gloss_wer", [" ".join(one.values) for one in tokens], glosses)
        if report:
            from signtok.model.report import write_report  # Translating should not wait for this import.

            results = list(zip(clips, translations, strict=True))
            write_report(
                Path(report),
                f"{Path(str(corpus)).name}, {split}",
                scores,
                results,
                self.card.settings,
                convention,
                overwrite,
            )
        return scores

    def translate_clips(self, clips: Sequence[Clip]) -> list[Translation]:
        return self.translate_tokens(clips, tokenize_clips(self.tokenizer, clips))

    def translate_tokens(self, clips: Sequence[Clip], tokens: Sequence[Tokens]) -> list[Translation]:
        check_spans(clips, tokens, self.card.spans)
        search = self.card.settings.search
        readings = iter(self.ensemble.read([one for one in tokens if one.has_signer], search))
        translations = []
        for clip, one in zip(clips, tokens, strict=True):
            start = None if one.seconds is None else round(clip.start or 0.0, 3)
            end = one.seconds and round(clip.end or (start or 0) + one.seconds, 3)
            translation = Translation(
                input=clip.id, start=start, end=end, text=None, confidence=0.0, unsure=True
            )
            if one.has_signer:
                candidates = Candidates(self.ensemble, next(readings), search)
                verdict = candidates.judge(self.card.calibration, len(one) / self.card.longest_clip)
                translation = replace(translation, **verdict._asdict(), unsure=verdict.doubt is not None)
            translations.append(translation)
        return translations

    def seen_in(self, clip: Clip) -> str | None:
        """The split in which this model, or one that it came from, had the clip."""
        return self.seen.split_of(clip.id, footage_of(self.tokenizer, clip))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return build_tokenizer(self.card.settings.tokenizers, self.ensemble.device.type)

    @cached_property
    def seen(self) -> SeenClips:
        return SeenClips.parse(self.seen_json, self.folder)

    @property
    def files(self) -> list[Path]:
        return files_in(self.folder, FILES)

    @property
    def sentence_seconds(self) -> float:
        """The longest sentence to expect. A model of format 1 knows only its longest clip, however odd."""
        longest = self.card.longest_seconds or self.card.longest_clip / self.card.settings.tokenizers[0].fps
        return self.card.sentence_seconds or min(longest, LONG_SENTENCE)

    @property
    def reads_recordings(self) -> bool:
        """Whether inputs are videos or poses, which have times."""
        return all(one.kind not in ("symbols", "features") for one in self.card.settings.tokenizers)

    @property
    def reads_symbols(self) -> bool:
        """Whether an input is a string of symbols. Those that are recognized in a video do not count."""
        return self.card.settings.tokenizers[0].kind == "symbols"

    def _symbol_clip(self, symbols: str) -> Clip:
        assert self.ensemble.source.symbols is not None
        column = self.card.settings.tokenizers[0].column.lower()
        if set(self.ensemble.source.symbols.units).isdisjoint(tidy(symbols).split()):
            example = " ".join(self.ensemble.source.symbols.units[:3])
            raise SigntokError(
                f"This model translates '{column}' symbols, and knows none in '{symbols}'. "
                f'Give them in quotes, as in "{example}".'
            )
        return Clip(id=symbols, columns={column: tidy(symbols)})

    def _unseen(
        self, every: list[Clip], split: str, corpus: CorpusLike
    ) -> tuple[list[Clip], list[Tokens], int]:
        """The clips that may be scored, their tokens, and how many are left out."""
        seen, known = self.seen, dict[str, str | None]()

        def seen_in(clip: Clip) -> str | None:
            if clip.id not in known:
                known[clip.id] = self.seen_in(clip)
            return known[clip.id]

        asked = clips_to_score(every, split, corpus, seen_in)
        # Where a model does not know all that it saw, the corpus's own training clips stand in.
        copies = set() if seen.is_complete else copied_from_training(with_remembered_splits(every, seen_in))
        clips = [clip for clip in asked if not flatters(seen_in(clip), split) and clip.id not in copies]
        if not seen.is_complete and not every[0].split and any(seen_in(clip) is None for clip in clips):
            log.warning(
                "This model, or one that it came from, is of format 1 and knows its clips at most by their "
                "ids. If it was trained on any of these clips, the scores are too good."
            )
        pairs = zip(clips, tokenize_clips(self.tokenizer, clips), strict=True)
        kept = [pair for pair in pairs if not flatters(seen.split_of(pair[0].id, footage_in(pair[1])), split)]
        require_unseen(len(kept), len(asked), corpus, split)
        return [clip for clip, _ in kept], [tokens for _, tokens in kept], len(asked) - len(kept)


def check_spans(clips: Sequence[Clip], tokens: Sequence[Tokens], spans: tuple[Span, ...]) -> None:
    """Arrays come from other programs, and may differ in width."""
    expected = sum(span.size for span in spans)
    raise_all(
        [
            clip.problem(
                f"'{clip.id}' has {one.array.shape[1]} values a step, not {expected}. "
                "Make all arrays with one extractor."
            )
            for clip, one in zip(clips, tokens, strict=True)
            if one.spans != spans
        ]
    )

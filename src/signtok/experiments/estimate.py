"""Roughly how long a job takes on one laptop core: right within a factor of three or so."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from signtok.backbones.backbone import native_size
from signtok.config.reading import read_into, read_settings
from signtok.config.settings import HandshapeSettings, TokenizerSettings
from signtok.core import Clip, SigntokError
from signtok.corpora.images import read_images
from signtok.experiments.jobs import Job, StepJob
from signtok.handshape.defaults import plan_budget
from signtok.handshape.patches import SECONDS_AN_IMAGE
from signtok.media import probe
from signtok.parallel.workers import core_count
from signtok.tokenizers.pictures import SECONDS_A_PIXEL
from signtok.tokenizers.pixels import Pixels
from signtok.tokenizers.registry import tokenizer_class, with_default_kind
from signtok.tracking.tracks import SECONDS_A_FRAME
from signtok.training.defaults import BATCH_FACTOR, batch_size, useful_epochs

PROBED_CLIPS = 20
USUAL_FRAMES = 100  # For clips that are not videos.
BACKWARD = 4  # Training a network on a picture, against running it.
SECONDS_A_WEIGHT = 4e-11  # For one token, forward and back.
SECONDS_A_STEP = 0.03


@dataclass
class Estimator:
    """Work that jobs share counts for the first one that is asked about."""

    clips: Sequence[Clip]
    counted: set[object] = field(default_factory=set)

    def seconds(self, job: Job) -> float:
        """Of wall time on this machine's cores, without a GPU."""
        if not self._is_new(job.folder) or job.saved():
            return 0.0
        preparing, fitting = self._step(job) if isinstance(job, StepJob) else self._row(job)
        minutes = job.settings.get("training", {}).get("minutes")
        return preparing / core_count() + min(fitting / min(core_count(), 4), 60 * (minutes or math.inf))

    def _step(self, job: StepJob) -> tuple[float, float]:
        settings, step = read_into(HandshapeSettings, None, job.settings), job.step
        images, new = 0, 0
        for path in () if job.lacks else step.train:
            with suppress(SigntokError):
                count = len(read_images(Path(path), settings.sources))
                images, new = images + count, new + count * self._is_new((path, str(settings.sources)))
        images = images or round(self._frames * len(self.clips))
        rounds = settings.rounds if step.refine else 1
        budget = plan_budget(settings, images)
        seen = min((budget.steps or math.inf) * settings.batch, (budget.epochs or math.inf) * images)
        seen *= rounds * (1 + len(step.also) / 2 + bool(step.adapt_to) / 2)
        size = settings.size or native_size(settings.backbone)
        return new * SECONDS_AN_IMAGE, seen * BACKWARD * size**2 * SECONDS_A_PIXEL

    def _row(self, job: Job) -> tuple[float, float]:
        settings = read_settings(None, job.settings)
        shape, training, first = settings.translator, settings.training, settings.tokenizers[0]
        train = sum(clip.split == "train" for clip in self.clips)
        batch = training.batch_clips or max(1, batch_size(train / self._frames, BATCH_FACTOR))
        batches = math.ceil(train / batch)
        epochs = training.epochs or (math.inf if training.steps else useful_epochs(batches, True))
        steps = min(training.steps or math.inf, epochs * batches)
        weights = 12 * shape.width**2 * (shape.encoder_layers + shape.decoder_layers / 4) + 2000 * shape.width
        a_frame = weights * SECONDS_A_WEIGHT / (8 if first.kind == "i3d" else 1)
        if first.kind == "pixels":
            a_frame += BACKWARD * Pixels.size_of(first) ** 2 * SECONDS_A_PIXEL
        fitting = training.members * steps * (SECONDS_A_STEP + min(batch, train) * self._frames * a_frame)
        return sum(map(self._tokenizing, settings.tokenizers)), fitting

    def _tokenizing(self, settings: TokenizerSettings) -> float:
        one = with_default_kind(settings, self.clips)
        kind = tokenizer_class(one.reads or one.kind)
        if not any(clip.video for clip in self.clips) or "video" not in kind.columns:
            return 0.0
        cost = kind.cost(one)
        tracking = SECONDS_A_FRAME * (cost.uses_track and self._is_new((one.tracker, one.fps)))
        encoding = cost.seconds * self._is_new(one.model_dump_json())
        return (tracking + encoding) * self._frames * len(self.clips)

    def _is_new(self, work: object) -> bool:
        is_new = work not in self.counted
        self.counted.add(work)
        return is_new

    @cached_property
    def _frames(self) -> float:
        """In a typical clip."""
        lengths = []
        for clip in self.clips[:: 1 + len(self.clips) // PROBED_CLIPS]:
            with suppress(SigntokError):
                lengths += [probe(clip).seconds * TokenizerSettings().fps] if clip.video else []
        return sum(lengths) / len(lengths) if lengths else USUAL_FRAMES

"""A CNN-HMM after DeepHand (Koller et al. 2016): train on frame labels, align again, and repeat."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from signtok.config.settings import HandshapeSettings
from signtok.core import Clip, CorpusSource, SigntokError, atomic_write, digest, log
from signtok.corpora import read_corpus
from signtok.corpora.copies import footage_of_files
from signtok.corpora.images import JUNK
from signtok.handshape.alignment import align, flat_start
from signtok.handshape.defaults import complete_settings, inherited, plan_budget
from signtok.handshape.network import HandshapeNetwork
from signtok.handshape.patches import clip_patches
from signtok.handshape.task import HandshapeTask, Labelled, log_probabilities
from signtok.trainer.distributed import distributed_context
from signtok.trainer.task import Budget, Plan, Status

# Neighbouring frames are much alike, and a network that saw all would learn its own errors.
EPOCHS_A_ROUND = 0.4
ALIGNING_COST = 0.35  # Of the minutes; only an estimate.


@dataclass(frozen=True, kw_only=True)
class RoundTask(HandshapeTask):
    """One round of training. The rounds share a plan, and count as its members."""

    counts: np.ndarray  # (clips,): each one's frames.
    shapes: Sequence[np.ndarray]  # Each clip's classes, in order.
    unaligned: list[str]
    flat_labels: np.ndarray  # The first round's.
    changed: Sequence[float] = ()  # For each alignment so far.
    previous: HandshapeNetwork | None = None

    def identity(self) -> tuple[str, str]:
        patches = self.sets[0].patches
        return digest(patches.identity, self.flat_labels.tolist(), self.config.identity()), self.first_weights

    def plan(self) -> Plan:
        budget = plan_budget(self.settings, len(self.flat_labels), self.settings.rounds, EPOCHS_A_ROUND)
        if budget.seconds and self.settings.rounds > 1:
            budget = replace(budget, seconds=budget.seconds * (1 - ALIGNING_COST))
        return Plan(1, budget)

    def members(self, plan: Plan) -> dict[int, Budget]:
        return {len(self.changed): plan.budget}

    def name(self, member: int) -> str:
        return f"Round {member + 1}"

    def build(self, member: int) -> HandshapeNetwork:
        network = super().build(member)
        if self.previous:
            network.load_state_dict(self.previous.state_dict())
        return network

    def following(self, networks: Sequence[HandshapeNetwork], folder: Path) -> RoundTask | None:
        number, (patches, before) = len(self.changed) + 1, self.sets[0]
        if number == self.settings.rounds:
            return None
        realign = partial(self._realigned, networks[0], folder / f"{number}.labels.npy")
        labels = distributed_context().broadcast(realign)
        changed = [*self.changed, float(np.mean(labels != before))]
        log.info("Alignment %d changed the label of %.0f%% of frames", number, 100 * changed[-1])
        return replace(self, sets=[Labelled(patches, labels)], changed=changed, previous=networks[0])

    def save(
        self, networks: Sequence[HandshapeNetwork], statuses: Sequence[Status], folder: Path
    ) -> dict[str, Any]:
        networks[0].save(folder, self.config, self.seen)
        classes = len(self.classes[0]) - 1  # Without junk.
        counts = {"clips": len(self.shapes), "frames": len(self.flat_labels), "classes": classes}
        return counts | {"unaligned": self.unaligned, "changed": list(self.changed)}

    def _realigned(self, network: HandshapeNetwork, kept: Path) -> np.ndarray:
        """Each frame's label (frames,), saved as `kept` for a run that is interrupted."""
        if not kept.exists():
            # Balanced batches have already divided the classes' priors out of these.
            by_clip = np.split(log_probabilities(network, self.sets[0].patches), self.counts.cumsum()[:-1])
            with atomic_write(kept) as scratch:
                np.save(scratch, np.concatenate(list(map(align, by_clip, self.shapes, strict=True))))
        return np.load(kept)


def first_round(
    corpus: CorpusSource, column: str, unit: str | None, user_settings: HandshapeSettings
) -> RoundTask:
    settings = complete_settings(user_settings)
    clips = [clip for clip in read_corpus(corpus, column) if clip.split not in ("dev", "test")]
    if not clips:
        raise SigntokError(f"{corpus} has no training clips. Correct its 'split' column.")
    sequences = split_shapes([clip.text for clip in clips], unit)
    classes = [JUNK, *sorted({shape for sequence in sequences for shape in sequence} - {JUNK})]
    patches, counts = clip_patches(clips)
    usable = _usable(clips, sequences, counts, corpus)
    numbers = {name: number for number, name in enumerate(classes)}
    shapes = [np.array([numbers[shape] for shape in one]) for one in itertools.compress(sequences, usable)]
    labels = np.concatenate(list(map(flat_start, counts[usable], shapes, strict=True)))
    seen, first_weights = inherited(settings)
    footage = (one for clip in itertools.compress(clips, usable) for one in footage_of_files(clip, ["video"]))
    return RoundTask(
        settings=settings,
        classes=[classes],
        sets=[Labelled(patches.take(np.repeat(usable, counts)), labels)],
        seen=seen.with_footage({"train": footage}),
        counts=counts[usable],
        shapes=shapes,
        unaligned=[clip.id for clip in itertools.compress(clips, ~usable)],
        flat_labels=labels,
        first_weights=first_weights,
    )


def split_shapes(cells: Sequence[str], unit: str | None) -> list[list[str]]:
    """Shapes are words. Unasked, they are letters only where each cell is one word, and most differ."""
    if unit is None:
        is_spelled = all(" " not in cell for cell in cells) and 2 * len(set(cells)) > len(cells)
        unit = "char" if is_spelled else "word"
        log.info("Each %s is taken as one hand shape; --unit chooses", "letter" if unit == "char" else "word")
    return [cell.split() if unit == "word" else list(cell.replace(" ", "")) for cell in cells]


def _usable(
    clips: Sequence[Clip], sequences: Sequence[Sequence[str]], counts: np.ndarray, corpus: object
) -> np.ndarray:
    """(clips,), bool."""
    usable = counts >= [len(sequence) for sequence in sequences]
    if not usable.any():
        raise SigntokError(
            f"No clip of {corpus} shows a hand in a frame for each shape. Check --column and --unit."
        )
    for index in np.flatnonzero(~usable).tolist():
        clip, reason = clips[index], f"{counts[index]} frames with a hand are too few for its shapes"
        log.warning("%s", clip.problem(f"'{clip.id}' is left out: {reason}."))
    return usable

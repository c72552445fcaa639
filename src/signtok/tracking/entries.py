"""Store entries that were made from signing, and the migration of those from 0.1.0.

That release could follow a bystander, and misread some videos. Its entries do not list their signers.
"""

from signtok.core import Box, Clip
from signtok.core.tokens import blocks_of
from signtok.media import read_frames
from signtok.media.timeline import read_timeline
from signtok.store import Store, StoredArray
from signtok.tracking.body import find_people

SIGNERS = "signers"  # The fact that holds a box for each, if several people sign.
SAMPLES_A_SECOND = 0.5


def signers_in(entry: StoredArray) -> tuple[Box, ...]:
    return tuple(Box(*box) for box in entry.facts[SIGNERS])


def ready_entry(store: Store, namespace: str, key: str) -> StoredArray | None:
    """None if it takes work: it is missing, or old and not yet checked."""
    entry = store.get(namespace, key)
    return entry if entry and SIGNERS in entry.facts else None


def checked_entry(store: Store, namespace: str, key: str, clip: Clip) -> StoredArray | None:
    """None if it must be made: it is missing, or old and may be wrong."""
    entry = store.get(namespace, key)
    if entry is None or SIGNERS in entry.facts:
        return entry
    facts = entry.facts | {SIGNERS: ()}
    return store.put(namespace, key, blocks_of(entry), facts) if _is_plain(clip) else None


def _is_plain(clip: Clip) -> bool:
    """Whether it shows one person, in a video that has always been read rightly. Poses are quick to redo."""
    if clip.pose or not clip.video:
        return False
    if not (clip.video.is_dir() or read_timeline(clip.video, clip.rate).is_plain):
        return False
    return all(len(find_people(image)) < 2 for image in read_frames(clip, SAMPLES_A_SECOND))

"""`fused` tokens beside MediaPipe Holistic, each from a cold process: time, hands found, and agreement.

python benchmarks/tracking.py --holistic ENV/bin/python VIDEO...
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measure import machine, run, signtok, write_corpus

from signtok.config.settings import TrackerSettings
from signtok.core.pose import FOUND
from signtok.core.records import Clip
from signtok.media import probe
from signtok.store import Store
from signtok.tracking.tracks import track_clip


def our_hands(video, fps, store, count):
    """(count, 2, 21, 2), NaN where nothing was found."""
    records = np.asarray(track_clip(Clip(id="", video=Path(video)), TrackerSettings(), fps, store).records)
    hands = np.where(records["presence"][..., None, None] > FOUND, records["hands"][..., :2], np.nan)
    return hands[np.arange(count).clip(max=len(hands) - 1)]


def compare_hands(theirs, ours):
    found = [~np.isnan(hands[:, :, 0, 0]) for hands in (theirs, ours)]
    for side, (their_share, our_share) in zip(("Left", "Right"), np.mean(found, axis=1).T, strict=True):
        print(f"{side} hand found: Holistic {their_share:.1%}, signtok {our_share:.1%}")
    both = found[0] & found[1]
    distances = np.linalg.norm(ours[both] - theirs[both], axis=2)
    sizes = np.ptp(theirs[both], axis=1).max(axis=1, keepdims=True)
    print(f"Median distance between points: {np.median(distances / sizes):.1%} of the hand's longer side")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--holistic", required=True, help="the Python of an environment with mediapipe")
    parser.add_argument("videos", nargs="+", type=lambda name: Path(name).absolute())
    args = parser.parse_args()

    # Both sides must read the same frames, so only videos of the first one's rate take part.
    infos = {video: probe(Clip(id="", video=Path(video))) for video in args.videos}
    first = infos[args.videos[0]]
    videos = [video for video, info in infos.items() if abs(info.fps - first.fps) < 0.1]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        corpus = write_corpus(out / "corpus.csv", [{"video": video} for video in videos])
        theirs = run(args.holistic, Path(__file__).with_name("holistic_peer.py"), out, *videos)
        their_hands = [np.load(out / f"{video.stem}.npy") for video in videos]
        frames = sum(map(len, their_hands))
        print(f"{machine()}; {len(videos)} videos of {first.width}x{first.height}, {frames} frames")
        print(f"Holistic: {frames / theirs.cpu:.1f} frames a CPU second, {frames / theirs.wall:.1f} a second")

        walls = {}
        for title, variables in (
            ("default", {}),
            ("one worker", {"SIGNTOK_WORKERS": 1}),
            ("float32", {"SIGNTOK_FLOAT32": 1}),
        ):
            # Unmeasured, so that the networks are compiled, as they are after any first use.
            signtok(
                "track",
                videos[0],
                "--end",
                0.2,
                "-o",
                out / f"poses {title}",
                SIGNTOK_CACHE=out / f"warm {title}",
                **variables,
            )
            ours = signtok(
                "tokenize",
                corpus,
                "--set",
                f"tokenizer.fps={first.fps}",
                SIGNTOK_CACHE=out / title,
                **variables,
            )
            count, walls[title] = ours.json["tokens"], ours.wall
            cpu, wall = (
                count / frames * getattr(theirs, clock) / getattr(ours, clock) for clock in ("cpu", "wall")
            )
            print(
                f"signtok, {title}: {count / ours.cpu:.1f} frames a CPU second ({cpu:.2f}x), "
                f"{count / ours.wall:.1f} a second ({wall:.2f}x), {ours.peak_mb:.0f} MB"
            )
        print(f"All workers against one: {walls['one worker'] / walls['default']:.2f}x")
        store = Store(out / "default")
        hands = [
            our_hands(video, first.fps, store, len(one))
            for video, one in zip(videos, their_hands, strict=True)
        ]
        compare_hands(np.concatenate(their_hands), np.concatenate(hands))


if __name__ == "__main__":
    main()

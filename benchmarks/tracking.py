"""`signtok track` beside MediaPipe Holistic: time from a cold process, hands found, and agreement.

    python benchmarks/tracking.py --holistic "ENV/bin/python holistic_baseline.py" VIDEO...

The peer's command gets an output folder and the videos. For each video it must write <name>.npy,
(frames, 75, 2) in pixels with NaN where nothing was found: 33 body points, the left hand, the right.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

import numpy as np
from measure import machine, run, signtok
from pose_format import Pose


def our_hands(path):
    """(frames, 2, 21, 2), NaN where nothing was found."""
    body = Pose.read(path.read_bytes()).get_components(["LEFT_HAND_LANDMARKS", "RIGHT_HAND_LANDMARKS"]).body
    return body.data[:, 0, :, :2].filled(np.nan).reshape(-1, 2, 21, 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--holistic", required=True)
    parser.add_argument("videos", nargs="+", type=lambda name: Path(name).absolute())
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        # Unmeasured, so that weights are fetched and compiled as they are after any first use.
        signtok("track", args.videos[0], "--end", 0.2, "-o", out / "warm", SIGNTOK_CACHE=out / "warm")
        theirs = run(*shlex.split(args.holistic), out, *args.videos)
        ours = signtok("track", *args.videos, "-o", out, SIGNTOK_CACHE=out / "store")
        hands = {
            "Holistic": np.concatenate(
                [np.load(out / f"{video.stem}.npy")[:, 33:] for video in args.videos]
            ).reshape(-1, 2, 21, 2),
            "signtok": np.concatenate([our_hands(out / f"{video.stem}.pose") for video in args.videos]),
        }

    print(f"{machine()}; {len(args.videos)} videos, {len(hands['signtok'])} frames")
    found = {name: ~np.isnan(points[:, :, 0, 0]) for name, points in hands.items()}
    for name, timed in (("Holistic", theirs), ("signtok", ours)):
        left, right = found[name].mean(axis=0)
        print(
            f"{name:9} CPU {timed.cpu:5.1f} s, wall {timed.wall:5.1f} s, {timed.peak_mb:4.0f} MB, "
            f"left {left:.1%}, right {right:.1%}"
        )
    print(f"Faster by {theirs.cpu / ours.cpu:.2f} in CPU time and {theirs.wall / ours.wall:.2f} in wall time")
    both = found["Holistic"] & found["signtok"]
    if both.any():
        distances = np.linalg.norm(hands["signtok"][both] - hands["Holistic"][both], axis=2)
        sizes = np.ptp(hands["Holistic"][both], axis=1).max(axis=1, keepdims=True)
        print(f"Median distance between points: {np.median(distances / sizes):.1%} of the hand's longer side")


if __name__ == "__main__":
    main()

"""Translate the same inputs by the command, from Python and through the web endpoint. Nothing is cached.

    python benchmarks/interfaces.py MODEL VIDEO_FOLDER [--minutes 30] [--by command,python,web]

The inputs: two seconds of the folder's first video, and its first four; or all, looped for `minutes`.
"""

import argparse
import itertools
import logging
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
from measure import machine, run

import signtok
from signtok.core.records import Clip
from signtok.media import probe, read_frames, write_video

FPS = 25


def write_inputs(folder, out, minutes):
    videos = sorted(folder.iterdir())
    frames = itertools.chain.from_iterable(
        read_frames(Clip(id="", video=Path(video)), FPS) for video in itertools.cycle(videos)
    )
    write_video(out / "short.mp4", itertools.islice(frames, 2 * FPS), FPS)
    if minutes:
        write_video(out / "long.mp4", itertools.islice(frames, round(60 * minutes * FPS)), FPS)
        return {f"{minutes:g} minutes": [out / "long.mp4"]}
    return {"2 seconds": [out / "short.mp4"], "4 clips": videos[:4]}


def interface(name, folder, stack):
    """A function that translates videos. The Python model and the server are started only once."""
    if name == "command":
        return lambda videos: run(sys.executable, "-m", "signtok", "translate", folder, *videos)
    if name == "python":
        model = signtok.load(folder)
        return lambda videos: signtok.translate(model, videos)
    command = [sys.executable, "-m", "signtok", "serve", folder, "--port", "0", "--max-mb", "2000"]
    server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    stack.callback(server.send_signal, signal.SIGINT)
    address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
    client = stack.enter_context(httpx.Client(base_url=address, timeout=None, trust_env=False))
    return lambda videos: [
        client.post("/api/translate", content=one.read_bytes()).raise_for_status() for one in videos
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("folder", type=lambda name: Path(name).absolute())
    parser.add_argument("--minutes", type=float, default=0, help="time the long video, and not the others")
    parser.add_argument("--by", default="command,python,web")
    args = parser.parse_args()

    logging.getLogger("signtok").setLevel(logging.WARNING)
    helps = [run(sys.executable, "-m", "signtok", "--help").wall for _ in range(5)]
    print(f"{machine()}; --help takes {statistics.median(helps):.2f} s")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        inputs = write_inputs(args.folder, Path(scratch), args.minutes)
        for name in args.by.split(","):
            translate = interface(name, args.model, stack)
            for title, videos in inputs.items():
                infos, walls = [probe(Clip(id="", video=Path(video))) for video in videos], []
                for _ in range(3 if title == "2 seconds" else 1):
                    os.environ["SIGNTOK_CACHE"] = tempfile.mkdtemp(dir=scratch)
                    began = time.perf_counter()
                    translate(videos)
                    walls.append(time.perf_counter() - began)
                seconds, size = sum(info.seconds for info in infos), f"{infos[0].width}x{infos[0].height}"
                print(
                    f"{name}, {title} ({seconds:.0f} s of {size}): {statistics.median(walls):.2f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()

"""Time a warm server on four seconds of video, and send it 20 clips at once.

python benchmarks/serving.py MODEL corpus.csv
"""

import argparse
import itertools
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from long_video import FPS, joined
from measure import machine

from signtok import load
from signtok.corpora import read_corpus
from signtok.media import write_video

REPEATS = 5


def time_four_seconds(client, video):
    seconds = []
    for _ in range(1 + REPEATS):
        began = time.perf_counter()
        segments = client.post("/api/translate", content=video.read_bytes()).json()["segments"]
        seconds.append(time.perf_counter() - began)
    print(
        f"{video.name}, {len(segments)} segments: "
        f"median {np.median(seconds[1:]):.2f} s, most {max(seconds[1:]):.2f} s"
    )


def send_at_once(client, model, clips):
    with ThreadPoolExecutor(len(clips)) as pool:
        answers = list(
            pool.map(lambda clip: client.post("/api/translate", content=clip.video.read_bytes()), clips)
        )
    busy = sum(answer.json() == {"error": "busy"} for answer in answers)
    own = sum(
        answer.is_success and [one["text"] for one in answer.json()["segments"]] == [alone.text]
        for answer, alone in zip(answers, load(model).translate_clips(clips), strict=True)
    )
    print(f"{len(clips)} at once: {own} got their own result, and {busy} were told 'busy'")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--also", type=Path, nargs="*", default=[], help="other videos to time, as they are")
    args = parser.parse_args()

    clips = read_corpus(args.corpus)[-20:]
    command = [sys.executable, "-m", "signtok", "serve", args.model, "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            video = Path(scratch, "four-seconds.mp4")
            write_video(video, itertools.islice(joined(clips, ["last"], None, []), 4 * FPS), FPS)
            print(machine())
            with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
                for one in (video, *args.also):
                    time_four_seconds(client, one)
                send_at_once(client, args.model, clips)
        finally:
            server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()

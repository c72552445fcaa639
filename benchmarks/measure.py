"""What the benchmarks share: timing a command with everything that it starts."""

import csv
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from signtok.parallel.workers import core_count


@dataclass(frozen=True)
class Run:
    output: str
    messages: str
    wall: float
    cpu: float
    peak_mb: float  # Of the largest single process.

    @property
    def json(self):
        return json.loads(self.output.strip().splitlines()[-1])


def run(*command, cwd=None, **environment) -> Run:
    """Run to the end, from a cold process. Needs a Unix."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        began = time.perf_counter()
        environment = os.environ | {name: str(value) for name, value in environment.items()}
        process = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=environment, stdout=output, stderr=messages
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - began, status
        output.seek(0)
        messages.seek(0)
        if status:
            sys.exit(f"{command[:4]} failed:\n{messages.read()[-3000:]}")
        return Run(
            output.read(), messages.read(), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
        )


def signtok(*arguments, **environment) -> Run:
    return run(sys.executable, "-m", "signtok", *arguments, "--json", **environment)


def write_corpus(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path


def machine() -> str:
    info = Path("/proc/cpuinfo")
    names = (
        [line.partition(": ")[2] for line in info.read_text().splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    return f"{names[0] if names else platform.processor()}, {core_count()} cores"

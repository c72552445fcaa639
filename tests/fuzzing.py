"""Damaged copies of a file. SIGNTOK_FUZZ_RUNS asks for more."""

import os
import random
import re
import warnings
import zipfile
from contextlib import suppress

from samples import write

from signtok import SigntokError

RUNS = int(os.environ.get("SIGNTOK_FUZZ_RUNS", 40))
ODD = [
    *(b"", b"\0", b"\n", b"\r", b'"', b",", b"\t", b"/", b"..", b".", b"\\", b"%00", b"[]", b"{}", b"null"),
    *(
        b"-1",
        b"0",
        b"1e999",
        b"1e38",
        b"NaN",
        b"9" * 30,
        b"x" * 300,
        b"\xff" * 4,
        b"\xed\xa0\x80",
        "²".encode(),
    ),
]


def mutated(content, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(content), rng.choice([300, len(content)])) + 1)
        words = [word.span() for word in re.finditer(rb"[\w.-]+", content)] or [(0, 0)]
        start, end = rng.choice([(at, at + 1), (at, at + 1), (at, at + rng.randrange(40)), rng.choice(words)])
        new = [
            rng.choice(ODD),
            rng.randbytes(end - start),
            bytes(end - start),
            content[slice(*rng.choice(words))],
        ]
        content = content[:start] + rng.choice(new) + content[end:] * (rng.random() > 0.03)
    return content


def damage(path, sound, rng):
    write(path, sound if path.suffix == ".xlsx" else mutated(sound, rng))
    if path.suffix == ".xlsx":  # Inside the zip, or its checksums would catch everything.
        with zipfile.ZipFile(path) as book:
            parts = {name: book.read(name) for name in book.namelist()}
        chosen = rng.choice([*parts, *["xl/worksheets/sheet1.xml"] * 5])
        with zipfile.ZipFile(path, "w") as book:
            for name, content in parts.items():
                book.writestr(name, mutated(content, rng) if name == chosen else content)


def assert_never_crashes(path, read):
    """`read` takes the sound file at `path`. It must take or refuse each damaged copy."""
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        read(path)
        sound = path.read_bytes()
        for seed in range(RUNS):
            path.unlink()
            damage(path, sound, random.Random(seed))
            with suppress(SigntokError):
                read(path)

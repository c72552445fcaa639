"""Inputs past the limits are refused, with little memory, and none opens a connection."""

import gzip
import json
import os
import select
import socket
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from samples import CUES, elan, openpose_person, write, write_openpose, write_pickle, write_workbook
from support import numbered_frames, write_table, write_timed_video

from signtok import SigntokError
from signtok.api.check import check
from signtok.core import limits
from signtok.corpora import read_corpus

CAPPED = """
import json, resource, sys
import openpyxl
from signtok.api.check import check
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000,) * 2)
print(json.dumps([check(path, quick=True)["problems"][0]["message"] for path in sys.argv[1:]]))
"""


def huge_png(side):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(1000))) + chunk(b"IEND", b"")


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
def test_what_is_too_large_is_refused_under_a_cap_on_memory(tmp_path):
    def corpus_of(column, path):
        return write_table(tmp_path / f"{path.name}.csv", [{column: path, "text": "a"}])

    with zipfile.ZipFile(
        write_workbook(tmp_path / "a.xlsx", a=[["text"]]), "a", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as book:
        book.writestr("xl/worksheets/sheet2.xml", bytes(limits.MAX_WORKBOOK_BYTES))
    os.truncate(write(tmp_path / "large.csv", "text\n"), limits.MAX_TABLE_BYTES + 1)
    long_video = write_timed_video(tmp_path / "long.mp4", numbered_frames(3), [0, 200, 400])
    y4m = write(tmp_path / "wide.y4m", b"YUV4MPEG2 W16000 H8000 F25:1 C420\nFRAME\n")
    far_apart = write_openpose(tmp_path / "openpose", {0: [openpose_person()], 10**11: []})
    cases = {
        write(tmp_path / "rows.csv", "text\n" + "a\n" * 1_100_000): "1,000,000 rows",
        write(
            tmp_path / "cells.csv", ",".join(map(str, range(900))) + "\n" + "a\n" * 100_000
        ): "20,000,000 cells",
        tmp_path / "large.csv": "limit is 256 MB",
        tmp_path / "a.xlsx": "limit is 128 MB",
        write(
            tmp_path / "a.dev", gzip.compress(b"\x80\x04\x8e" + struct.pack("<Q", 10**11))
        ): "256 MB for one value",
        corpus_of("video", write(tmp_path / "big/1.png", huge_png(9000)).parent): "limit of 8K",
        corpus_of("video", write(tmp_path / "vast/1.png", huge_png(30_000)).parent): "limit of 8K",
        corpus_of("video", y4m): "limit of 8K",
        corpus_of("video", long_video): "at most 300 s",
        corpus_of("pose", far_apart): "limit is 500,000",
    }
    run = subprocess.run([sys.executable, "-c", CAPPED, *cases], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for message, expected in zip(json.loads(run.stdout), cases.values(), strict=True):
        assert expected in message


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_PICKLE_BYTES", [{"name": "a", "text": "a", "sign": np.zeros((500, 500))}]),
        ("MAX_PICKLE_BYTES", [{"name": "a", "text": "a", "sign": np.eye(40)}] * 100),
        ("MAX_PICKLE_MEMORY", [{} for _ in range(5000)]),
    ],
    ids=["unpacked size", "one array many times", "many objects"],
)
def test_a_small_pickle_cannot_unpack_past_the_limits(tmp_path, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 100_000)
    with pytest.raises(SigntokError, match="past the limit"):
        read_corpus(write_pickle(tmp_path / "a.dev", content))


def test_no_name_or_playlist_opens_a_connection(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = "{}:{}".format(*listener.getsockname())
        url = f"http://{address}/a.mp4"
        playlists = {
            "hls.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n",
            "concat.mp4": f"ffconcat version 1.0\nfile '{url}'\n",
            f"tcp:{address}": "a file that is named like an address",
        }
        playlists["hls.mp4"] = playlists["hls.m3u8"]
        for name, content in playlists.items():
            write(tmp_path / name, content)
        names = [url, f"tcp://{address}", f"rtsp://{address}/a", f"concat:{url}", *playlists]
        monkeypatch.chdir(tmp_path)  # So that the names reach the reader as they are.
        write_table(tmp_path / "c.csv", [{"video": name, "text": "a"} for name in names])
        assert [problem["level"] for problem in check("c.csv")["problems"]] == ["error"] * len(names)
        assert (
            "was not found"
            in check(write(tmp_path / "a.eaf", elan({"a": CUES}, [url])))["problems"][0]["message"]
        )
        assert select.select([listener], [], [], 0)[0] == []

"""Frames have the times and the look that the ffmpeg program gives them."""

import itertools
import os
import shutil
import struct
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import frames_of

from signtok import SigntokError
from signtok.core.records import Clip
from signtok.media import probe, video

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="there is no ffmpeg program")

WIDTH, HEIGHT = 128, 96
H264, OPEN_H264 = "libx264", "libx264 -x264-params open-gop=1"
HEVC = "libx265 -x265-params log-level=error"
KINDS = [  # A suffix, an encoder, and any options of the container.
    *itertools.product(["mp4", "mkv", "ts"], [H264, OPEN_H264, HEVC, "mpeg4"]),
    *itertools.product(["avi"], [H264, OPEN_H264, "mpeg4", "mjpeg"]),
    *itertools.product(["mpg", "ts", "m2v"], ["mpeg2video"]),
    *itertools.product(["mov", "m2ts", "flv", "nut", "h264"], [H264]),
    ("mp4", f"{H264} -movflags frag_keyframe+empty_moov"),
    ("mp4", f"{H264} -movflags faststart"),
    ("webm", "libvpx"),
    ("webm", "libvpx -live 1"),
    ("webm", "libvpx-vp9 -deadline realtime"),
    ("wmv", "wmv2"),
    ("flv", "flv"),
    ("ogv", "libtheora"),
    ("mxf", "mpeg2video"),
    ("gif", "gif"),
]
SILENT = ("gif", "m2v", "h264", "apng", "ivf", "dv", "y4m")
WITHOUT_B_FRAMES = ("mjpeg", "wmv2", "flv")


def ffmpeg(arguments, frames=b""):
    command = ["ffmpeg", "-v", "fatal", "-y", *arguments.split()]
    return subprocess.run(command, input=frames, stdout=subprocess.PIPE, check=True).stdout


def coded_frames(numbers):
    """Each shows its number in binary, above noise that keeps frames from sharing a packet."""
    frames = np.random.default_rng(0).integers(96, 160, (len(numbers), HEIGHT, WIDTH, 3), np.uint8)
    for frame, number in zip(frames, numbers, strict=True):
        frame[:32] = 255 * (number >> np.arange(8) & 1).repeat(WIDTH // 8)[:, None]
    return frames


def codes_of(frames):
    return [int((frame[16, 8::16, 1] > 128) @ 2 ** np.arange(8)) for frame in frames]


def encode(path, codec, numbers=range(75), b_frames=2, gop=12, offset=0, sound_first=None, more=""):
    """The clock starts at `offset`. With `sound_first`, the pictures start that many seconds later."""
    pictures = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -framerate 25 -i -"
    if sound_first is not None:
        sound = f"-f lavfi -i sine=r=44100:d={sound_first + len(numbers) / 25}"
        hertz = 48000 if path.suffix in (".mxf", ".webm") else 44100
        pictures = f"-itsoffset {sound_first} {pictures} {sound} -ar {hertz}"
    b_frames = 0 if codec in WITHOUT_B_FRAMES else b_frames
    colours = {"gif": "", "mjpeg": "-pix_fmt yuvj420p"}.get(codec, "-pix_fmt yuv420p")
    ffmpeg(
        f"{pictures} -vsync 0 -c:v {codec} {colours} -b:v 2M -bf {b_frames} -g {gop} -threads 1 "
        f"-output_ts_offset {offset} {more} {path}",
        coded_frames(numbers).tobytes(),
    )
    return path


def played(path, width=WIDTH, height=HEIGHT):
    """25 frames for each second of the player's clock. The sound is mapped since it can set that clock."""
    pictures, rest = "-vf fps=25:start_time=0 -f rawvideo -pix_fmt rgb24 -", "-map 0 -c copy -f null -"
    return np.frombuffer(ffmpeg(f"-i {path} {pictures} {rest}"), np.uint8).reshape(-1, height, width, 3)


def assert_parts_equal_the_whole(path, whole, starts, **options):
    for start in starts:
        part = frames_of(path, start=start / 25, end=(start + 4) / 25, **options)
        assert codes_of(part) == whole[start : start + 4], start


@settings(max_examples=int(os.environ.get("SIGNTOK_FUZZ_RUNS", 20)))
@given(
    kind=st.sampled_from(KINDS),
    b_frames=st.sampled_from([3, 0, 1]),
    gop=st.sampled_from([12, 30, 250]),
    offset=st.sampled_from([0, 10, 4000]),
    sound_first=st.sampled_from([None, 0, 0.6, 2]),
    is_joined=st.booleans(),
    starts=st.lists(st.floats(0, 0.99), min_size=4, max_size=4),
)
def test_frames_come_when_a_player_shows_them(
    tmp_path_factory, kind, b_frames, gop, offset, sound_first, is_joined, starts
):
    (suffix, codec), folder = kind, tmp_path_factory.mktemp("played")
    if suffix in ("avi", "mxf", "gif", "ogv"):  # These cannot store a late start.
        offset, sound_first = 0, sound_first and 0
    sound_first = None if suffix in SILENT else sound_first
    path = encode(folder / f"v.{suffix}", codec, range(75), b_frames, gop, offset, sound_first)
    count = 75
    if is_joined and suffix in ("ts", "m2ts", "mpg", "m2v", "h264") and not sound_first:
        second = encode(folder / f"w.{suffix}", codec, range(75, count := 125), b_frames, gop, 0, sound_first)
        path.write_bytes(path.read_bytes() + second.read_bytes())

    ours, theirs = codes_of(frames_of(path)), codes_of(played(path))
    lead = ours.index(1) - 1
    assert ours[: lead + count] == [0] * lead + list(range(count))
    assert lead == pytest.approx(25 * (sound_first or 0), abs=0 if sound_first is None else 2)
    # FFmpeg's releases differ on a sound's silent start. Without times to show frames at, it shows them late.
    slack = 2 if suffix in ("avi", "m2v") else sound_first is not None
    assert lead == pytest.approx(theirs.index(1) - 1, abs=slack)
    assert len(ours) - lead == pytest.approx(len(theirs) - theirs.index(1) + 1, abs=2 if count > 75 else 1)
    assert probe(Clip(id="v", video=path)).seconds == pytest.approx(len(ours) / 25, abs=0.08)
    assert_parts_equal_the_whole(path, ours, [int(start * len(ours)) for start in starts])


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        ("avi", H264, {}),
        ("avi", "mpeg4", {}),
        ("mp4", f"{H264} -movflags frag_keyframe+empty_moov", {}),
        ("mkv", OPEN_H264, {"offset": 10}),
        ("mp4", H264, {"sound_first": 2}),
        ("mkv", H264, {"sound_first": 2}),
    ],
)
def test_every_start_gives_the_frames_of_the_whole(tmp_path, suffix, codec, options):
    path = encode(tmp_path / f"v.{suffix}", codec, range(60), **options)
    whole = codes_of(frames_of(path))
    assert whole[-60:] == list(range(60))
    assert len(whole) == pytest.approx(60 + 25 * options.get("sound_first", 0), abs=1)
    assert_parts_equal_the_whole(path, whole, range(len(whole)))


@pytest.mark.parametrize("rate", [None, 25])
def test_a_trimmed_mp4_starts_where_it_was_trimmed(tmp_path, rate):
    ffmpeg(f"-ss 0.28 -i {encode(tmp_path / 'whole.mp4', H264)} -c copy {tmp_path / 'v.mp4'}")
    assert codes_of(frames_of(tmp_path / "v.mp4", rate=rate)) == list(range(7, 75))
    assert_parts_equal_the_whole(tmp_path / "v.mp4", list(range(7, 75)), [3, 60], rate=rate)


@pytest.mark.parametrize(("source", "codec", "target"), [("mp4", H264, "avi"), ("avi", "mpeg4", "mp4")])
def test_b_frames_that_were_copied_into_another_container_stay_in_order(tmp_path, source, codec, target):
    ffmpeg(f"-i {encode(tmp_path / f'a.{source}', codec)} -c copy {tmp_path / f'v.{target}'}")
    ours, theirs = (codes_of(read(tmp_path / f"v.{target}")) for read in (frames_of, played))
    assert ours[ours.index(1) :][:72] == theirs[theirs.index(1) :][:72] == list(range(1, 73))


def test_joined_recordings_are_read_as_one(tmp_path):
    parts = [encode(tmp_path / "part.mts", H264, range(at, at + 40)).read_bytes() for at in (0, 40, 80)]
    (path := tmp_path / "joined.mts").write_bytes(b"".join(parts))
    assert codes_of(frames_of(path)) == list(range(120))
    assert_parts_equal_the_whole(path, list(range(120)), range(0, 120, 3))


def test_a_broadcast_may_be_recorded_from_and_to_any_packet(tmp_path):
    content = encode(path := tmp_path / "v.ts", H264).read_bytes()
    packets = len(content) // 188
    path.write_bytes(content[188 * (packets // 4) : 188 * (packets * 3 // 4)])
    ours, theirs = codes_of(frames_of(path)), codes_of(played(path))
    assert ours[:30] == theirs[:30]
    assert len(ours) == pytest.approx(len(theirs), abs=2)


@pytest.mark.parametrize(
    ("suffix", "codec", "rate"),
    [
        *((suffix, "mpeg2video", None) for suffix in ("mpg", "ts", "mxf", "m2v")),
        *((suffix, H264, None) for suffix in ("flv", "h264", "avi")),
        ("wmv", "wmv2", None),
        ("ogv", "libtheora", None),
        ("mp4", OPEN_H264, 25),
    ],
)
def test_a_late_cue_does_not_decode_the_recording_from_its_start(tmp_path, monkeypatch, suffix, codec, rate):
    path, decoded, frames = encode(tmp_path / f"v.{suffix}", codec, range(150)), video.decoded, []
    monkeypatch.setattr(
        video, "decoded", lambda packets: (frames.append(one) or one for one in decoded(packets))
    )
    assert_parts_equal_the_whole(path, list(range(150)), [140], rate=rate)
    assert 4 < len(frames) < 60


@pytest.mark.parametrize(
    ("a", "b", "c", "d"),
    [one for x, y in itertools.product([1, -1], repeat=2) for one in ((x, 0, 0, y), (0, x, y, 0))],
)
def test_each_turn_and_mirror_looks_as_in_a_player(tmp_path, a, b, c, d):
    def matrix(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    before, _, after = (
        encode(path := tmp_path / "v.mp4", H264, [3]).read_bytes().rpartition(matrix(1, 0, 0, 1))
    )
    path.write_bytes(before + matrix(a, b, c, d) + after)
    info, (ours,) = probe(Clip(id="v", video=path)), frames_of(path)
    assert (info.width, info.height) == ((WIDTH, HEIGHT) if a else (HEIGHT, WIDTH))
    assert cv2.absdiff(ours, played(path, info.width, info.height)[0]).mean() < 4


def test_frames_keep_the_first_size_and_their_own_shape(tmp_path):
    sizes = {0: "128:96", 30: "256:192", 60: "48:96,setsar=1"}
    parts = [
        encode(tmp_path / "part.ts", H264, range(at, at + 30), more=f"-vf scale={size}").read_bytes()
        for at, size in sizes.items()
    ]
    (path := tmp_path / "v.ts").write_bytes(b"".join(parts))
    frames = frames_of(path)
    assert {frame.shape for frame in frames} == {(HEIGHT, WIDTH, 3)}
    assert codes_of(frames[:60]) == list(range(60))
    assert codes_of(frames_of(path, start=2, end=2.04)) == [50]
    # The narrow picture stands between black bars: (128 - 48) / 2 = 40.
    assert np.flatnonzero(frames[-1].any(axis=(0, 2)))[[0, -1]].tolist() == [40, 87]


def test_a_still_picture_in_the_first_track_is_passed_over(tmp_path):
    still, moving = encode(tmp_path / "a.avi", "mjpeg", [200]), encode(tmp_path / "b.mp4", H264, range(30))
    path = tmp_path / "v.mkv"
    ffmpeg(f"-i {still} -i {moving} -map 0 -map 1 -c copy -disposition:0 0 -disposition:1 default {path}")
    assert codes_of(frames_of(path)) == list(range(30))


CONTAINERS = [
    *dict(KINDS).items(),
    ("mp4", f"{H264} -movflags frag_keyframe+empty_moov"),
    ("webm", "libvpx -live 1"),
    ("dv", "dvvideo -s 720x576"),
    ("apng", "apng"),
    ("ivf", "libvpx"),
    ("y4m", "wrapped_avframe"),
]


@pytest.mark.parametrize(("suffix", "codec"), CONTAINERS)
def test_a_short_clip_that_is_cut_short_is_refused(tmp_path, suffix, codec):
    path = encode(tmp_path / f"v.{suffix}", codec, range(20), sound_first=None if suffix in SILENT else 0)
    assert len(frames_of(path)) >= 20
    content = path.read_bytes()
    for share in 0.41, 0.62, 0.83, 0.94:
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(SigntokError, match="not a readable video"):
            frames_of(path)


@pytest.mark.parametrize("suffix", ["mkv", "avi", "mp4"])
def test_a_download_that_ends_in_zeros_is_refused(tmp_path, suffix):
    path = encode(tmp_path / f"v.{suffix}", H264, range(40), more="-movflags faststart" * (suffix == "mp4"))
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    with pytest.raises(SigntokError, match="not a readable video"):
        frames_of(path)

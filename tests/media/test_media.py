from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from support import frames_of, numbered_frames, numbers_of, write_timed_video

import signtok
from signtok import SigntokError
from signtok.core.records import Box, Clip
from signtok.media import probe, read_frames, write_video


@pytest.fixture
def at_rate(tmp_path):
    def make(fps, count):
        write_video(tmp_path / "video.mp4", numbered_frames(count), fps)
        return tmp_path / "video.mp4"

    return make


@pytest.mark.parametrize(
    ("fps", "count", "expected"),
    [
        (25, 6, [0, 1, 2, 3, 4, 5]),
        (50, 10, [0, 2, 4, 6, 8]),
        (30, 12, [0, 1, 2, 4, 5, 6, 7, 8, 10, 11]),  # Ticks of 40 ms fall on frames 0, 1.2, 2.4, 3.6...
    ],
)
def test_frames_are_chosen_by_timestamp(at_rate, fps, count, expected):
    assert numbers_of(frames_of(at_rate(fps, count))) == expected


def test_a_frame_is_held_until_the_next_is_due(tmp_path):
    video = write_timed_video(tmp_path / "v.mp4", numbered_frames(4), [0, 0.04, 2, 2.04])
    assert numbers_of(frames_of(video))[:49] == [0] + [1] * 48


def test_a_rate_tagged_1000_is_measured(tmp_path):
    video = write_timed_video(tmp_path / "v.webm", numbered_frames(20), np.arange(20) / 20, "libvpx")
    assert probe(Clip(id="v", video=video)).fps == pytest.approx(20, abs=0.5)


def test_a_time_range_equals_the_same_frames_of_the_whole(tmp_path):
    def keyframes(stream):
        stream.codec_context.gop_size = 4

    video = write_timed_video(tmp_path / "v.mp4", numbered_frames(30), np.arange(30) / 25, prepare=keyframes)
    assert numbers_of(frames_of(video, start=0.4, end=0.6)) == [10, 11, 12, 13, 14]


def test_a_range_past_the_end_is_refused(at_rate):
    with pytest.raises(SigntokError, match=r"lasts 0.40 s, but the clip runs to 3 s"):
        probe(Clip(id="v", video=at_rate(25, 10), start=0.1, end=3))


def test_rotation_is_applied(tmp_path):
    image = np.zeros((32, 48, 3), np.uint8)
    image[:16, :16] = 255
    video = write_timed_video(
        tmp_path / "v.mp4", [image] * 2, [0, 0.04], prepare=lambda stream: stream.set_display_rotation(-90)
    )
    upright = frames_of(video)[0]
    # A quarter turn clockwise takes the top left corner to the top right.
    assert upright.shape == (48, 32, 3)
    assert upright[:12, -12:].min() > 200


def test_a_folder_of_frames_is_read_in_numeric_order(tmp_path):
    for number, image in enumerate(numbered_frames(12)):
        cv2.imwrite(str(tmp_path / f"frame{number}.png"), image)
    (tmp_path / "stray.lprof").write_text("not a frame")
    assert numbers_of(frames_of(tmp_path)) == list(range(12))
    assert numbers_of(frames_of(tmp_path, start=0.08, end=0.2)) == [2, 3, 4]


@pytest.mark.parametrize("box", ["24,0,48,16", "0.5,0,1,0.5"])
def test_a_box_is_pixels_or_fractions(at_rate, box):
    assert frames_of(at_rate(25, 2), box=Box.parse(box))[0].shape == (16, 24, 3)


@pytest.mark.parametrize("content", [b"", b"not a video", b"ffconcat version 1.0\nfile video.mp4\n"])
def test_what_is_no_video_is_refused(at_rate, tmp_path, content):
    at_rate(25, 5)  # A playlist must not reach this real video.
    (tmp_path / "bad.mp4").write_bytes(content)
    with pytest.raises(SigntokError, match=r"bad\.mp4 is not a readable video"):
        probe(Clip(id="v", video=tmp_path / "bad.mp4"))


def test_a_given_rate_overrides_the_timestamps(at_rate):
    video = at_rate(25, 10)
    assert probe(Clip(id="v", video=video, rate=50)).seconds == pytest.approx(0.2)
    assert numbers_of(frames_of(video, rate=50, start=0.08)) == [4, 6, 8]


def encode(path, image, codec, pixels, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options)
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *image.shape[:2], pixels
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("codec", "pixels", "size"), [("libx264", "yuv420p10le", (32, 48)), ("libvpx-vp9", "yuv420p", (33, 47))]
)
def test_ten_bits_and_odd_sizes_keep_their_colours(tmp_path, codec, pixels, size):
    image = np.full((*size, 3), (200, 120, 40), np.uint8)
    frames = frames_of(encode(tmp_path / "v.mkv", image, codec, pixels))
    assert np.array(frames, float) == pytest.approx(np.array([image] * 3, float), abs=4)


def test_an_interlaced_frame_is_not_combed(tmp_path):
    image = np.zeros((64, 64, 3), np.uint8)
    image[::2] = 200
    video = encode(tmp_path / "v.mp4", image, "libx264", "yuv420p", flags="+ildct", crf="5")
    frame = frames_of(video)[0]
    assert frame.shape == image.shape
    assert frame.min() > 190


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    video = write_timed_video(tmp_path / "v.mp4", numbered_frames(2), [0, 0.04], prepare=widen)
    assert frames_of(video)[0].shape == (32, 64, 3)


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    def entitle(stream):
        stream.metadata["title"] = "abcd"

    video = write_timed_video(tmp_path / "v.mkv", numbered_frames(2), [0, 0.04], prepare=entitle)
    video.write_bytes(video.read_bytes().replace(b"abcd", b"\xfc\xdf\xe4\xff"))
    assert numbers_of(frames_of(video)) == [0, 1]


def test_real_odd_videos_give_as_many_frames_as_they_last(data):
    videos = sorted((data / "odd-videos").iterdir())
    assert len(videos) == 10
    for video in videos:
        clip = Clip(id="v", video=video)
        info, shapes = probe(clip), [frame.shape for frame in read_frames(clip, 5)]
        assert set(shapes) == {(info.height, info.width, 3)}
        assert len(shapes) == pytest.approx(5 * info.seconds, abs=1)


@pytest.mark.parametrize(("scale", "fps"), [(2, 25), (1, 50), (1, 30)])
def test_another_size_or_rate_gives_the_same_keypoints(drawn_video, tmp_path, scale, fps):
    frames = [cv2.resize(frame, None, fx=scale, fy=scale) for frame in frames_of(drawn_video, fps)]
    write_video(tmp_path / "copy.mp4", frames, fps)
    original, copy = (
        signtok.tokenize(video).parts()["right_hand"] for video in (drawn_video, tmp_path / "copy.mp4")
    )
    assert abs(len(copy) - len(original)) <= 1
    # In shoulder widths.
    assert np.median(np.abs(copy[: len(original) - 1] - original[:-1])[..., :2]) < 0.02

"""Frames from files, and back."""

from signtok.media.frames import VideoInfo, probe, read_frames
from signtok.media.writer import write_video

__all__ = ["VideoInfo", "probe", "read_frames", "write_video"]

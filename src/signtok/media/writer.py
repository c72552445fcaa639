"""Writing a video."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from signtok.core import atomic_write


def write_video(path: Path, frames: Iterable[np.ndarray], fps: float, *, overwrite: bool = False) -> None:
    """H.264, from RGB frames (height, width, 3). An odd last row or column is cut, as players need."""
    with atomic_write(path, overwrite=overwrite) as scratch, av.open(scratch.absolute(), "w") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"crf": "22", "preset": "veryfast", "threads": "1"})
        codec = stream.codec_context
        for number, image in enumerate(frames):
            if number == 0:
                codec.height, codec.width = (side - side % 2 for side in image.shape[:2])
            even = np.ascontiguousarray(image[: codec.height, : codec.width])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))
        container.mux(stream.encode())

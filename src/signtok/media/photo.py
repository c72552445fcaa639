"""A photo, as a viewer shows it."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from signtok.core import SigntokError
from signtok.core.limits import check_pixels, too_many_pixels

FORMATS = ["PNG", "JPEG", "BMP", "WEBP", "TIFF"]


def read_photo(path: Path, longest: int | None = None) -> np.ndarray:
    """RGB (height, width, 3), uint8: upright, and on white where it is transparent."""
    try:
        with Image.open(path, formats=FORMATS) as file:
            check_pixels(path, *file.size)
            photo: Image.Image = ImageOps.exif_transpose(file)
        if photo.mode.startswith("I"):  # 16-bit grey, which Pillow would clip.
            photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
        if photo.has_transparency_data:
            photo = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo.convert("RGBA"))
    except FileNotFoundError as error:
        raise SigntokError(f"There is no picture at {path}. Correct the path.") from error
    except Image.DecompressionBombError as error:
        raise too_many_pixels(path) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise SigntokError(f"{path} is not a readable picture. Replace it or remove it.") from error
    photo = photo.convert("RGB")
    if longest:
        photo.thumbnail((longest, longest))
    return np.asarray(photo)

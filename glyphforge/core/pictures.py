"""Ink as pictures for people and for other programs."""

import io

from PIL import Image

from glyphforge.core.frames import Ink


def as_picture(ink: Ink) -> Image.Image:
    """8-bit grey, dark ink on white."""
    return Image.fromarray(255 - ink)


def as_png(ink: Ink, compress_level: int = 6) -> bytes:
    file = io.BytesIO()
    as_picture(ink).save(file, "PNG", compress_level=compress_level)
    return file.getvalue()

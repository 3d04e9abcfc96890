"""Reading, cleaning and framing stored images."""

from glyphforge.reading.scans.framing import frame_glyphs, frame_word
from glyphforge.reading.scans.image_files import UnreadableImage, read_ink

__all__ = ["UnreadableImage", "frame_glyphs", "frame_word", "read_ink"]

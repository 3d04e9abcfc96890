"""Cutting scanned lines and words into labelled ligatures."""

from glyphforge.segmentation.folder import SET_ASIDE_FILE, Segmented, segment

__all__ = ["SET_ASIDE_FILE", "Segmented", "segment"]

"""Tools for handwritten words and lines."""

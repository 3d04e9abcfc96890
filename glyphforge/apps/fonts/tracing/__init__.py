"""From a glyph's image to its outline."""

"""From glyphs on paper to glyphs that set as text."""

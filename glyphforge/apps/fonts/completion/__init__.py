"""From a designer's drawn glyphs to a whole font, a proof sheet and what to draw next."""

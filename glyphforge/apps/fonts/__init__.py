"""From a designer's drawn glyphs to an installable font."""

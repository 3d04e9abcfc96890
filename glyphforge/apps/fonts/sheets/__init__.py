"""Sheets to write glyphs on: printing them, and reading photos of them."""

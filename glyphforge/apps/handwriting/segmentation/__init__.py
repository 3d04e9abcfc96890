"""Cutting transcribed scans into ligatures."""

"""Transcribed pages in PAGE XML and ALTO, and cutting their lines out of the page images."""

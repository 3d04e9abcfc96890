"""Reading, cleaning and framing stored images."""

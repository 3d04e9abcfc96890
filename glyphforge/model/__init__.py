"""A model: its data and networks, drawing with it, and its files."""

"""Reading and writing font files and UFOs."""

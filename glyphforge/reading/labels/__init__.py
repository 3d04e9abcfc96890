"""Finding the text of each image in a folder."""

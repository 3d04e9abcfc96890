"""Reading what users bring: fonts, images, label tables and text files."""

"""A reading test, in which people judge generated images."""

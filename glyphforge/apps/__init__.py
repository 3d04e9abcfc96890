"""What the commands do. Nothing below this layer imports from it."""

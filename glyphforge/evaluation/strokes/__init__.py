"""Finding lost, extra and merged strokes."""

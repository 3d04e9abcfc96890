"""Opening a trained model and writing images with it."""

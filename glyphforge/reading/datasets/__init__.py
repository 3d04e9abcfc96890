"""What the datasets of stored images are built from."""

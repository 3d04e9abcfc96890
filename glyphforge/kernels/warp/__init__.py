"""The warp: upsample a coarse flow, bound it, and sample an image by it."""

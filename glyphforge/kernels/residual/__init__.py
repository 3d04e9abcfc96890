"""A residual layer's bias, skip connection and activation."""

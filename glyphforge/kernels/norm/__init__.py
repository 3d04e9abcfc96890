"""The residual op: a norm with its activation, skip and padding."""

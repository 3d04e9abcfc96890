"""Built-in metrics."""

NEEDS_EVAL_EXTRA = 'it needs the eval extra: pip install ".[eval]" in the checkout'

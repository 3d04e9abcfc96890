"""Recording a training step as a CUDA graph."""

"""The registry, the kinds of component and recipes. Nothing here names a component."""

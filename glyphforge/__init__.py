"""GAN components for writing systems. Names load on first use, so importing this needs no torch."""

import os

import lazy_loader

# These libraries report to their makers unless told otherwise before they are imported.
for _switch in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
    os.environ.setdefault(_switch, "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""From glyph images to a font file. Nothing here imports torch.

`drawn_font` gives the glyphs to train on, `trace` turns generated images into outlines,
`build_font` adds those to the designer's font, and `stroke_faults` ranks them for proofreading.
Names load on first use, so that `count_stroke_errors` needs no font-building library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

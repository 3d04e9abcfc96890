"""Fonts of plain boxes, built in memory."""

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables.TupleVariation import TupleVariation


def box_font(name="Boxes", width=600, ascent=880):
    """口 and 體 are a box, 一 a bar, 二 empty and 三 a copy of .notdef."""

    def box(*corners):
        pen = TTGlyphPen(None)
        if corners:
            left, bottom, right, top = corners
            pen.moveTo((left, bottom))
            for point in ((left, top), (right, top), (right, bottom)):
                pen.lineTo(point)
            pen.closePath()
        return pen.glyph()

    glyphs = {
        ".notdef": box(100, 0, 900, 700),
        "box": box(200, 80, 200 + width, 680),
        "bar": box(50, 350, 950, 410),
        "empty": box(),
        "copy": box(100, 0, 900, 700),
    }
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(list(glyphs))
    names = ["box", "box", "box", "box", "bar", "empty", "copy"]
    builder.setupCharacterMap(dict(zip(map(ord, "口體𠮷ب一二三"), names, strict=True)))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({n: (1000, getattr(g, "xMin", 0)) for n, g in glyphs.items()})
    builder.setupHorizontalHeader(ascent=ascent, descent=-120)
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "fullName": name})
    builder.setupPost()
    return builder


def saved(font, path):
    font.save(path)
    return str(path)


def variable_font():
    """Its default is Thin."""
    builder = box_font(width=100)
    instances = [
        {"stylename": n, "location": {"wght": w}} for n, w in [("Thin", 100), ("Regular", 400)]
    ]
    builder.setupFvar([("wght", 100, 100, 400, "Weight")], instances)
    deltas = [(0, 0), (0, 0), (500, 0), (500, 0)] + [(0, 0)] * 4
    builder.setupGvar({"box": [TupleVariation({"wght": (0, 1, 1)}, deltas)]})
    return builder

"""Small fonts of every kind, as a designer might bring them."""

import subprocess

import ots
import ufo2ft
import ufoLib2
from fontTools.designspaceLib import DesignSpaceDocument
from fontTools.pens.boundsPen import BoundsPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables.ttProgram import Program

from glyphforge.apps.fonts.tracing.outline import Outline

DRAWN = "AV一二"
EMPTY, NOTDEF_COPY = "三", "四"


def block(left, bottom=0, right=800, top=700):
    corners = [(right, bottom), (right, top), (left, top), (left, bottom)]
    return Outline((tuple((corner,) for corner in corners),))


def designer_ufo(weight=0):
    ufo = ufoLib2.Font()
    info = ufo.info
    info.familyName, info.styleName, info.unitsPerEm = "Sample", "Regular", 1000
    info.ascender, info.descender = 880, -120
    info.openTypeVheaVertTypoAscender, info.openTypeVheaVertTypoDescender = 500, -500
    info.openTypeVheaVertTypoLineGap = 0
    info.openTypeOS2CodePageRanges, info.openTypeOS2UnicodeRanges = [0], [0]
    for name, character, width, left in [
        (".notdef", None, 500, 10),
        ("space", " ", 250, None),
        ("A", "A", 600, 20),
        ("V", "V", 620, 30),
        ("A_V", None, 900, 40),
        ("one", "一", 960, 50),
        ("two", "二", 960, 60),
        ("three", EMPTY, 0, None),
        ("four", NOTDEF_COPY, 500, 10),
    ]:
        glyph = ufo.newGlyph(name)
        glyph.unicodes = [ord(character)] if character else []
        glyph.width, glyph.height, glyph.verticalOrigin = width, 1020, 860
        if left is not None:
            block(left + weight).draw(glyph.getPen())
    ufo.kerning["A", "V"] = -80
    ufo.features.text = "feature dlig { sub A V by A_V; } dlig;\n"
    return ufo


def hinted_ttf():
    font = ufo2ft.compileTTF(designer_ufo())
    program = Program()
    program.fromAssembly(["PUSHB[ ]", "0", "MDAP[1]"])
    font["glyf"]["one"].program = program
    font["maxp"].maxSizeOfInstructions = font["maxp"].maxStackElements = 8
    font["head"].flags |= 0x14
    names = font.getGlyphOrder()
    font["LTSH"], font["hdmx"], font["DSIG"] = map(newTable, ("LTSH", "hdmx", "DSIG"))
    font["LTSH"].yPels, font["hdmx"].hdmx = dict.fromkeys(names, 9), {10: dict.fromkeys(names, 7)}
    signature = font["DSIG"]
    signature.ulVersion, signature.usFlag, signature.usNumSigs = 1, 0, 0
    signature.signatureRecords = []
    return font


def cff_otf():
    return ufo2ft.compileOTF(designer_ufo(), optimizeCFF=1)


def variable_font(cubic):
    """Its default is Thin. 一 starts at x = 50 there and at 80 in Regular."""
    space = DesignSpaceDocument()
    space.addAxisDescriptor(name="Weight", tag="wght", minimum=100, default=100, maximum=700)
    for weight, shift in ((100, 0), (700, 60)):
        space.addSourceDescriptor(
            name=str(weight), font=designer_ufo(shift), location={"Weight": weight}
        )
    for style, weight in (("Regular", 400), ("Bold", 700)):
        space.addInstanceDescriptor(styleName=style, location={"Weight": weight})
    if cubic:
        return ufo2ft.compileVariableCFF2(space, optimizeCFF=1)
    return ufo2ft.compileVariableTTF(space)


def saved(font, path):
    font.save(path)
    return path


def sanitized(path):
    """The font, once OpenType Sanitizer has passed it."""
    result = ots.sanitize(str(path), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout
    return TTFont(path)


def left_edge(font, character):
    glyphs = font.getGlyphSet()
    pen = BoundsPen(glyphs)
    glyphs[font.getBestCmap()[ord(character)]].draw(pen)
    return pen.bounds[0]

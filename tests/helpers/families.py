"""A family of two masters, as each font editor saves it."""

import glyphsLib
import openstep_plist
from fontTools.designspaceLib import DesignSpaceDocument

KINDS = [".glyphs", ".glyphspackage", ".designspace"]


def saved_family(path, light, bold):
    """Light is the default."""
    space = DesignSpaceDocument()
    space.addAxisDescriptor(name="Weight", tag="wght", minimum=300, default=300, maximum=700)
    for style, weight, ufo in (("Light", 300, light), ("Bold", 700, bold)):
        ufo.info.styleName = style
        ufo.save(file := path.with_name(f"Sample-{style}.ufo"), overwrite=True)
        source = space.addSourceDescriptor(path=str(file), location={"Weight": weight})
        source.familyName, source.styleName, source.font = ufo.info.familyName, style, ufo
    if path.suffix == ".designspace":
        space.write(path)
        return path
    font = glyphsLib.to_glyphs(space)
    if path.suffix == ".glyphs":
        font.save(path)
        return path
    info = openstep_plist.loads(glyphsLib.dumps(font), use_numbers=True)
    glyphs = info.pop("glyphs")
    files = {"fontinfo.plist": info, "order.plist": [glyph["glyphname"] for glyph in glyphs]}
    files |= {f"glyphs/{number}.glyph": glyph for number, glyph in enumerate(glyphs)}
    (path / "glyphs").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / name).write_text(openstep_plist.dumps(content), encoding="utf-8")
    return path

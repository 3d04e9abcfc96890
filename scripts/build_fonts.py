"""Rebuild glyphforge/bundled/fonts from Debian 12 and npm: `python scripts/build_fonts.py`."""

import gzip
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont
from registry_packages import REPOSITORY, debian_package, npm_package

from glyphforge.text.charsets import charset, double_byte_range

OUT = REPOSITORY / "glyphforge" / "bundled" / "fonts"
# The Arphic licence wants each modified file to say when it was changed. Update with the fonts.
MODIFIED_ON = "2027-01-02"

FAMILY, UNIQUE_ID, FULL_NAME, POSTSCRIPT_NAME, DESCRIPTION = 1, 3, 4, 6, 10
COPYRIGHT = 0
WINDOWS_ENGLISH = (3, 1, 0x409)


def write_subset(
    source: Path, face: int, file_name: str, family: str, characters: Iterable[str] | None
) -> str:
    """Write a font without hinting, whole if `characters` is None. Return its copyright lines."""
    font = TTFont(source, fontNumber=face, recalcTimestamp=False)
    options = subset.Options(hinting=False, notdef_outline=True, name_IDs=["*"])
    if characters is None:
        options.layout_features = ["*"]
        change = "hinting removed"
        characters = map(chr, font.getBestCmap())
    else:
        # The character map already has the face's regional forms; features would add the others.
        options.layout_features = ["kern"]
        change = "characters, layout features and hinting removed"
    options.drop_tables += ["mort"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(characters))
    subsetter.subset(font)
    mark_as_modified(font, family, change)
    font.save(OUT / file_name)
    first, *rest = str(font["name"].getDebugName(COPYRIGHT)).splitlines()
    return "\n".join([first, *(line for line in rest if line.startswith("Copyright"))])


def mark_as_modified(font: TTFont, family: str, change: str) -> None:
    """Give the font a name of its own and a notice, so that nobody takes it for the original."""
    names = font["name"]
    original = names.getDebugName(FAMILY)
    postscript_name = family.replace(" ", "") + "-Regular"
    for name_id, value in {
        FAMILY: family,
        UNIQUE_ID: postscript_name,
        FULL_NAME: family,
        POSTSCRIPT_NAME: postscript_name,
        DESCRIPTION: f"{original}, modified for glyphforge on {MODIFIED_ON}: renamed; {change}.",
    }.items():
        names.setName(value, name_id, *WINDOWS_ENGLISH)
    if "CFF " in font:
        outlines = font["CFF "].cff
        outlines.fontNames = [postscript_name]
        outlines[0].FullName = outlines[0].FamilyName = family


def open_font_licence(debian_copyright: Path) -> str:
    """The licence's text, out of the indented form that Debian's copyright files use."""
    paragraph = debian_copyright.read_text(encoding="utf-8").split("\n\nLicense: SIL-1.1\n")[1]
    lines = textwrap.dedent(paragraph.split("\n\n")[0]).splitlines()
    return "".join("\n" if line == "." else line + "\n" for line in lines)


def write_sources() -> list[str]:
    """The fonts that `complete` generates from. Return their copyright lines."""
    upstream = {
        name: next(npm_package(f"@expo-google-fonts/{package}", version).rglob("*_400Regular.ttf"))
        for name, package, version in (
            ("Hei SC", "noto-sans-sc", "0.4.3"),
            ("Hei TC", "noto-sans-tc", "0.4.3"),
            ("Song SC", "noto-serif-sc", "0.4.3"),
            ("Song TC", "noto-serif-tc", "0.4.4"),
        )
    }
    wenkai = debian_package("fonts-lxgw-wenkai", "1.250+repack-1")
    upstream["Kai SC"] = next(wenkai.rglob("LXGWWenKai-Regular.ttf"))
    # Ambiguous width covers the marks that Chinese shares with Latin text, such as “ and ….
    wide = [
        character
        for character in map(chr, range(0x40000))
        if unicodedata.east_asian_width(character) in ("W", "F", "A")
        and "HANGUL" not in unicodedata.name(character, "")
    ]
    return [
        write_subset(file, 0, f"{name.lower().replace(' ', '-')}.ttf", f"Glyphforge {name}", wide)
        for name, file in upstream.items()
    ]


def write_latin_templates() -> list[str]:
    """A joined hand and an unjoined one. Return their copyright lines."""
    holders = []
    for name, package, version in (
        ("Joined Hand", "dancing-script", "0.4.2"),
        ("Printed Hand", "patrick-hand", "0.4.1"),
    ):
        file = next(npm_package(f"@expo-google-fonts/{package}", version).rglob("*_400Regular.ttf"))
        file_name = f"{name.lower().replace(' ', '-')}.ttf"
        holders.append(write_subset(file, 0, file_name, f"Glyphforge {name}", None))
    return holders


def main() -> None:
    cjk = debian_package("fonts-noto-cjk", "1:20220127+repack1-1") / "usr/share"
    core = debian_package("fonts-noto-core", "20201225-1") / "usr/share"
    arphic = debian_package("fonts-arphic-gkai00mp", "2.11-16") / "usr/share"
    sans = cjk / "fonts/opentype/noto/NotoSansCJK-Regular.ttc"
    nastaliq = core / "fonts/truetype/noto/NotoNastaliqUrdu-Regular.ttf"
    naskh = core / "fonts/truetype/noto/NotoNaskhArabic-Regular.ttf"
    plain = core / "fonts/truetype/noto/NotoSansArabic-Regular.ttf"
    ruqaa, book = (
        next(npm_package(f"@expo-google-fonts/{name}", version).rglob("*_400Regular.ttf"))
        for name, version in (("aref-ruqaa", "0.4.1"), ("scheherazade-new", "0.4.3"))
    )
    kai = arphic / "fonts/truetype/arphic-gkai00mp/gkai00mp.ttf"

    gb2312 = double_byte_range("gb2312", 0xA1A1, 0xF7FE)  # symbols as well as hanzi
    latin = [chr(code) for code in (*range(0x20, 0x7F), *range(0xA0, 0x100))]
    big5 = double_byte_range("big5", 0xA140, 0xA3BF) + charset("big5-1")
    OUT.mkdir(parents=True, exist_ok=True)
    holders = [
        write_subset(sans, 2, "noto-sans-sc.otf", "Glyphforge Sans SC", gb2312 + latin),
        write_subset(sans, 3, "noto-sans-tc.otf", "Glyphforge Sans TC", big5),
        write_subset(nastaliq, 0, "noto-nastaliq-urdu.ttf", "Glyphforge Nastaliq Urdu", None),
        write_subset(naskh, 0, "noto-naskh-arabic.ttf", "Glyphforge Naskh Arabic", None),
        write_subset(plain, 0, "noto-sans-arabic.ttf", "Glyphforge Sans Arabic", None),
        write_subset(ruqaa, 0, "aref-ruqaa.ttf", "Glyphforge Ruqaa", None),
        write_subset(book, 0, "book-arabic.ttf", "Glyphforge Book Arabic", None),
        *write_sources(),
        *write_latin_templates(),
    ]
    licence = open_font_licence(cjk / "doc/fonts-noto-cjk/copyright")
    (OUT / "OFL.txt").write_text("\n".join([*dict.fromkeys(holders), "", licence]), "utf-8")

    write_subset(kai, 0, "kai.ttf", "Glyphforge Kai GB", gb2312)
    packed = arphic / "doc/fonts-arphic-gkai00mp/license/english/ARPHICPL.TXT.gz"
    (OUT / "ARPHICPL.TXT").write_bytes(gzip.decompress(packed.read_bytes()))


if __name__ == "__main__":
    main()

"""Features that name glyphs which a UFO does not have, as those of an unfinished font do."""

import io
import re
from collections.abc import Collection
from contextlib import suppress

from fontTools import subset
from fontTools.feaLib.error import FeatureLibError
from fontTools.feaLib.parser import Parser
from fontTools.ttLib import TTFont


class _NameCollector(Parser):  # type: ignore[misc]
    def __init__(self, features: str, glyphs: Collection[str]) -> None:
        # The parser takes an unknown name with a hyphen for a range, and stops if it is none.
        hyphenated = [
            f"{first}-{last}"
            for first, last in re.findall(r"([\w.]+)-([\w.-]+)", features)
            if not (first in glyphs and last in glyphs)
        ]
        super().__init__(io.StringIO(features), [*glyphs, *hyphenated], followIncludes=False)
        self.named: set[str] = set()

    def check_glyph_name_in_glyph_set(self, *names: str) -> None:
        self.named.update(names)


def absent_glyphs(features: str, glyphs: Collection[str]) -> list[str]:
    """The glyphs that feature code names, and that are not among `glyphs`."""
    parser = _NameCollector(features, glyphs)
    with suppress(FeatureLibError):  # The compiler reports it.
        parser.parse()
    return sorted(parser.named.difference(glyphs))


def without_last_glyphs(font: TTFont, count: int) -> TTFont:
    """The font less its last glyphs and every rule that needs one of them."""
    font.save(data := io.BytesIO())  # The subsetter needs tables that were read from a file.
    font = TTFont(data)
    options = subset.Options(
        layout_closure=False,
        layout_features=["*"],
        name_IDs=["*"],
        name_languages=["*"],
        name_legacy=True,
        legacy_cmap=True,
        symbol_cmap=True,
        legacy_kern=True,
        glyph_names=True,
        notdef_outline=True,
        passthrough_tables=True,
        prune_unicode_ranges=False,
        prune_codepage_ranges=False,
    )
    options.drop_tables, options.no_subset_tables = [], [*options.no_subset_tables, "meta"]
    subsetter = subset.Subsetter(options)
    selectors = [code for table in font["cmap"].tables for code in getattr(table, "uvsDict", ())]
    subsetter.populate(glyphs=font.getGlyphOrder()[:-count], unicodes=selectors)
    subsetter.subset(font)
    return font

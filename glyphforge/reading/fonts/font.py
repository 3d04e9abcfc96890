"""Opening a font: its face, its instance and which characters it really has."""

import io
import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import uharfbuzz as hb
from fontTools.pens.recordingPen import RecordingPen
from fontTools.ttLib import TTCollection, TTFont

from glyphforge.support.errors import GlyphforgeError, choices

BUNDLED = "bundled:"
NASKH = "bundled:noto-naskh-arabic"
_BUNDLED_FOLDER = Path(__file__).parents[2] / "bundled" / "fonts"
# Each region's national encoding, and the words by which its faces are named.
_REGIONS = {"gb2312": "SC|CN|GB", "big5": "TC|TW", "shift_jis": "JP"}
# Room around the em square, for strokes that lean out of it.
_FRAME_IN_EMS = 16 / 15
MAX_FONT_BYTES = 2**30


def font_file(path: str | Path) -> Path:
    """The file behind a path or a `bundled:NAME`."""
    if not str(path).startswith(BUNDLED):
        return Path(path)
    name = str(path).removeprefix(BUNDLED)
    files = {file.stem: file for file in _BUNDLED_FOLDER.glob("*.?tf")}
    if name not in files:
        raise GlyphforgeError(f"There is no bundled font {name!r}. {choices(name, files)}")
    return files[name]


def sfnt_bytes(path: str | Path) -> bytes:
    """The font as HarfBuzz can read it, which gives an empty face for WOFF2 or junk."""
    file = font_file(path)
    try:
        if file.stat().st_size > MAX_FONT_BYTES:
            raise GlyphforgeError(f"{file} is over the limit of 1 GB for a font.")
        data = file.read_bytes()
    except OSError as error:
        raise GlyphforgeError(f"Cannot read the font {file}: {error.strerror}.") from error
    try:
        if data.startswith(b"ttcf"):
            faces = TTCollection(io.BytesIO(data), lazy=True).fonts
        else:
            faces = [TTFont(io.BytesIO(data), lazy=True, recalcBBoxes=False)]
        font = faces[0]
        if font.flavor is None:
            tables = [table for face in faces for table in face.reader.tables.values()]
            if any(table.offset + table.length > len(data) for table in tables):
                raise ValueError("it is cut short")
            return data
        font.flavor, unpacked = None, io.BytesIO()
        font.save(unpacked)
        return unpacked.getvalue()
    except Exception as error:  # fontTools raises many types on damaged files
        raise GlyphforgeError(
            f"{file} is not a readable TTF, OTF, TTC or WOFF font ({error})."
        ) from error


def _name(face: hb.Face, name_id: int) -> str:
    return str(face.get_name(name_id) or "")


def _regional_face(names: list[str], texts: Iterable[str]) -> int:
    characters = {c for c in "".join(texts) if not c.isascii()}
    fits = {e: sum(bool(c.encode(e, "ignore")) for c in characters) for e in _REGIONS}
    encoding = max(fits, key=fits.__getitem__)
    if characters and not fits[encoding]:
        return 0
    marked = re.compile(rf"\b({_REGIONS[encoding]})\b")
    return next((index for index, name in enumerate(names) if marked.search(name)), 0)


class Font:
    """One face of a font file, at one instance if it is variable.

    Without `face`, a collection gives the face made for the region of `texts`, else its first.
    """

    def __init__(
        self,
        path: str | Path,
        face: int | None = None,
        instance: str | None = None,
        texts: Iterable[str] = (),
    ) -> None:
        self.path = path
        blob = hb.Blob(sfnt_bytes(path))
        self.face_names = [_name(hb.Face(blob, i), 4) for i in range(hb.Face(blob).count)]
        self.face = _regional_face(self.face_names, texts) if face is None else face
        if not 0 <= self.face < len(self.face_names):
            faces = ", ".join(f"{i} ({name})" for i, name in enumerate(self.face_names))
            raise GlyphforgeError(f"{path} has no face {face}. Its faces are {faces}.")
        self.shaper = hb.Font(hb.Face(blob, self.face))
        self.units_per_em: int = self.shaper.face.upem
        if not self.shaper.face.unicodes:
            raise GlyphforgeError(f"{path} has no Unicode character map.")
        self.instance = self._select_instance(instance)

    @cached_property
    def instance_names(self) -> list[str]:
        """The named instances of a variable font."""
        face = self.shaper.face
        return [_name(face, each.subfamily_name_id) for each in face.named_instances]

    def _select_instance(self, wanted: str | None) -> str | None:
        named = {name: index for index, name in enumerate(self.instance_names)}
        if wanted is not None and wanted not in named:
            hint = choices(wanted, named) if named else "It has no named instances."
            raise GlyphforgeError(f"{self.path} has no instance {wanted!r}. {hint}")
        chosen = wanted or ("Regular" if "Regular" in named else None)
        if chosen:
            self.shaper.var_named_instance = named[chosen]
        elif self.shaper.face.has_var_data:
            self.shaper.set_variations({"wght": 400})
        return chosen

    def __str__(self) -> str:
        """Reports show this, so it names no folder."""
        details = [Path(self.path).name]
        if len(self.face_names) > 1:
            details.append(f"face {self.face} of {len(self.face_names)}")
        if self.shaper.face.has_var_data:
            details.append(f"instance {self.instance or 'at weight 400'}")
        return f"{self.face_names[self.face] or 'unnamed font'} ({', '.join(details)})"

    def _outline(self, glyph: int) -> list[object]:
        pen = RecordingPen()
        self.shaper.draw_glyph_with_pen(glyph, pen)
        return list(pen.value)

    @cached_property
    def _notdef_extents(self) -> hb.GlyphExtents:
        return self.shaper.get_glyph_extents(0)

    def lacks(self, character: str) -> str | None:
        """Why the character cannot be drawn, or None if it can."""
        glyph = self.shaper.get_nominal_glyph(ord(character))
        if not glyph:
            return "not in the font"
        extents = self.shaper.get_glyph_extents(glyph)
        if not extents or not extents.width or not extents.height:
            return "an empty glyph in the font"
        if extents == self._notdef_extents and self._outline(glyph) == self._outline(0):
            return "a copy of .notdef in the font"
        return None

    @cached_property
    def letters(self) -> list[str]:
        """Its mapped letters. A font with ideographs gives those alone."""
        mapped = [chr(code) for code in sorted(self.shaper.face.unicodes)]
        letters = [c for c in mapped if c.isalpha() and unicodedata.is_normalized("NFC", c)]
        return [c for c in letters if unicodedata.name(c, "").startswith("CJK UNIFIED")] or letters

    @cached_property
    def em_frame(self) -> tuple[float, float]:
        """The height of the middle of its characters, and the side of a square that holds them.

        Both are in font units and come from the ink, since line metrics are often far off.
        """
        sample = self.letters[:: len(self.letters) // 256 + 1]
        glyphs = [self.shaper.get_nominal_glyph(ord(c)) for c in sample if not self.lacks(c)]
        if not glyphs:
            return 0.38 * self.units_per_em, _FRAME_IN_EMS * self.units_per_em
        _, top, width, height = np.array([self.shaper.get_glyph_extents(g) for g in glyphs]).T
        usual_extent = np.quantile(np.maximum(width, -height), 0.95)
        side = _FRAME_IN_EMS * max(self.units_per_em, usual_extent)
        return float(np.median(top + height / 2)), float(side)

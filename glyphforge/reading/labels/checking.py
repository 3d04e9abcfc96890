"""What may stand as an image's label."""

import regex

from glyphforge.core.frames import Frame
from glyphforge.support.errors import UnsupportedText
from glyphforge.text.items import MAX_TEXT_LENGTH, split_items

_STAND_IN = "⟨pair:"
_NO_WRITING = regex.compile(r"[\ufffd\p{Control}\p{Surrogate}]")


def stand_in(name: str) -> str:
    """A label for the two images of a pair whose text is unknown, by which they find each other."""
    return f"{_STAND_IN}{name.encode(errors='replace').decode()}⟩"


def is_text(label: str | None) -> bool:
    """Whether the label says what its image shows."""
    return label is not None and not label.startswith(_STAND_IN)


def checked_label(label: str, frame: Frame) -> str:
    """The label in its one spelling, or raise UnsupportedText if it cannot be this frame's."""
    if not is_text(label):
        return label
    lines = split_items(label, "line", frame.language)
    if len(lines) != 1:
        raise UnsupportedText("its label has several lines" if lines else "its label is empty")
    text = lines[0].strip("\N{ZERO WIDTH NON-JOINER} ")
    if _NO_WRITING.search(text):
        raise UnsupportedText("its label holds a control code or undecoded bytes")
    if len(text) > MAX_TEXT_LENGTH:
        raise UnsupportedText(f"its label is longer than {MAX_TEXT_LENGTH} characters")
    if not frame.unit.fits(text):
        hint = "" if frame.unit.is_glyph else "; `glyphforge segment` cuts words up"
        raise UnsupportedText(f"its label is not one {frame.unit}{hint}")
    return text

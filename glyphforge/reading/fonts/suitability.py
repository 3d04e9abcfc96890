"""Whether a font suits the texts asked of it, and what to use if it does not."""

from collections.abc import Mapping, Sequence
from functools import partial

from glyphforge.reading.fonts.coverage import best_charset, can_draw
from glyphforge.reading.fonts.font import NASKH, Font
from glyphforge.support.console import by_reason, log
from glyphforge.support.errors import GlyphforgeError, some
from glyphforge.text.charsets import charset
from glyphforge.text.languages import looks_urdu

SANS = "bundled:noto-sans-sc"
NASTALIQ = "bundled:noto-nastaliq-urdu"
_MOST_MISSED_CHARACTERS = 0.1


def font_for_script(texts: Sequence[str]) -> str:
    """The bundled font that suits the texts."""
    letters = set("".join(texts))
    if looks_urdu(texts):
        return NASTALIQ
    if any("\u0600" <= letter <= "\u06ff" for letter in letters):
        return NASKH
    traditional = sum(not letter.encode("gb2312", "ignore") for letter in letters)
    simplified = sum(not letter.encode("big5", "ignore") for letter in letters)
    return "bundled:noto-sans-tc" if traditional > simplified else SANS


def describe_misses(font: Font, texts: Sequence[str], missed: Mapping[str, str]) -> str:
    """How many texts were not drawn, the commonest cause, and a font that does better."""
    reason, examples = max(by_reason(missed).items(), key=lambda group: len(group[1]))
    bundled = Font(font_for_script(texts))
    better = sum(can_draw(bundled, text) for text in texts) > len(texts) - len(missed)
    return (
        f"{len(missed):,} of {len(texts):,} texts cannot be drawn. For {some(examples, 5)}: "
        f"{reason}. Choose a font that draws them{f', such as {bundled.path}' if better else ''}."
    )


def check_source(font: Font, texts: Sequence[str], missed: Mapping[str, str]) -> None:
    """Warn of a source that lacks many of the target's characters."""
    if len(missed) > _MOST_MISSED_CHARACTERS * len(texts):
        log.warning("In the source, %s", describe_misses(font, texts, missed))


def check_charset(font: Font, name: str, drawn: int, asked: int) -> None:
    """Tell a target for another script or region from one that is only unfinished."""
    has = partial(can_draw, font)
    if asked - drawn <= _MOST_MISSED_CHARACTERS * asked or 2 * drawn > sum(map(has, font.letters)):
        return
    advice = f"{font} has only {drawn:,} of {asked:,} characters of its charset, {name}. "
    best = best_charset(has)
    if best and best != name and all(len(text) == 1 for text in charset(best)):
        source = font_for_script(charset(best))
        advice += f"To train on {best}, pass --set data.target.charset={best} --source {source}."
    else:
        advice += "To train on all its own letters, pass --set data.target.charset= (with no name)."
    if drawn < 0.1 * asked:
        raise GlyphforgeError(advice)
    log.warning("%s", advice)

"""After a build: the verdicts, candidates and origins of its generated glyphs."""

from collections.abc import Collection, Mapping
from pathlib import Path

import ufoLib2
from attrs import Factory, evolve, frozen

from glyphforge.apps.fonts.completion.store import GlyphStore
from glyphforge.apps.fonts.files.build import BuildReport
from glyphforge.apps.fonts.files.ufo_preview import preview_font
from glyphforge.apps.fonts.parts.composer import Origin
from glyphforge.apps.fonts.proof.contents import Offer
from glyphforge.apps.fonts.proof.ranking import Proof, Verdict
from glyphforge.apps.fonts.proof.review import Approved
from glyphforge.reading.fonts.font import Font
from glyphforge.text.punctuation import MARKS


@frozen
class Proofed:
    proof: Proof
    origins: dict[str, Origin] = Factory(dict)
    offers: dict[str, list[Offer]] = Factory(dict)


def shown_font(report: BuildReport, scratch: Path) -> Path:
    """The file to proof, since a browser cannot show a UFO."""
    file = scratch / "proof.otf"
    if isinstance(report.font, ufoLib2.Font):
        return preview_font(report.font, file)
    file.write_bytes(report.font)
    return file


def proofread(
    font: Font,
    shapes: Mapping[str, str],
    store: GlyphStore | None,
    approved: Mapping[str, Approved],
    rejected: Collection[str],
) -> Proofed:
    """`shapes` has the hashes of the font's generated glyphs. Marks and approved ones go last."""
    proof = Proof([Verdict(character, 0.0, ()) for character in shapes], [])
    origins: dict[str, Origin] = {}
    offers: dict[str, list[Offer]] = {}
    if store:
        for character, shape in shapes.items():
            if origin := store.origin(character, shape):
                origins[character] = origin
            offers[character] = store.offers(character, shape)
            for offer in offers[character] if character in approved else ():
                if offer.path == approved[character].path:  # The designer picked this one.
                    origins[character] = offer.origin
                    offers[character] = [each for each in offers[character] if each != offer]
        offers |= {character: store.offers(character, None) for character in rejected}
        proof = store.proofread(font, shapes, origins, approved)
    elif shapes.keys() - MARKS:
        proof.notes.append("The glyphs are not ranked, since that needs the run that made them.")
    verdicts = sorted(proof.verdicts, key=lambda v: (v.character in approved, v.character in MARKS))
    return Proofed(evolve(proof, verdicts=verdicts), origins, offers)

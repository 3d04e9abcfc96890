"""StrokeGAN's stroke error, estimated from the images. In the paper, people counted it."""

from attrs import frozen

from glyphforge import Evidence, Images, Ink, Metric, NotJudged, Score, count_stroke_errors
from glyphforge.text.strokes import stroke_sequences


def _references(images: Images, evidence: Evidence) -> list[list[Ink]]:
    """For each image, the source's and the target's glyph, of its style if there is such a one."""
    references: list[list[Ink]] = [[] for _ in images.inks]
    for side in (evidence.source, evidence.real):
        if not side or side is images:
            continue
        rows = side.rows_by_text()
        for glyphs, text, style in zip(references, images.texts, images.styles, strict=True):
            if text in rows:
                of_style = [row for row in rows[text] if side.styles[row] == style]
                glyphs.append(side.inks[(of_style or rows[text])[0]])
    return references


@frozen(kw_only=True)
class StrokeError(Metric):
    """Missing plus redundant strokes, over true strokes.

    Each glyph is held against the source's and the target's, and the lesser count stands. The real
    row has only the source's, so it shows how much a change of style alone passes for error.
    """

    def score(self, images: Images, evidence: Evidence) -> Score:
        strokes = stroke_sequences()
        known = {row: len(strokes[t]) for row, t in enumerate(images.texts) if t in strokes}
        if not known or not evidence.corpus.recipe.data.unit.is_glyph:
            raise NotJudged("it needs single labelled hanzi whose strokes are known")
        references = _references(images, evidence)
        judged = [row for row in known if references[row]]
        if not judged:
            raise NotJudged("there are no source or real images of the same texts to compare with")
        counts = [count_stroke_errors(images.inks[r], references[r], known[r]) for r in judged]
        true_strokes = sum(known[row] for row in judged)
        return Score(
            sum(count.total for count in counts) / true_strokes,
            samples=len(judged),
            missing=sum(count.missing for count in counts),
            redundant=sum(count.redundant for count in counts),
            true_strokes=true_strokes,
        )

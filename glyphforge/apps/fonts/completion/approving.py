"""Reading the designer's review, and keeping its approvals with the run."""

from pathlib import Path

from glyphforge.apps.fonts.completion.choosing import rejected_characters
from glyphforge.apps.fonts.completion.deciding import Marks
from glyphforge.apps.fonts.completion.ledger import FOLDER, read_record, write_record
from glyphforge.apps.fonts.completion.project import Project
from glyphforge.apps.fonts.files.memory import Decisions
from glyphforge.apps.fonts.proof.approvals import Approvals
from glyphforge.apps.fonts.proof.review import Review, is_review, parse_review
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.textfiles import WrongEncoding, read_text

_FILE = "approved.json"


def read_marks(review: str | Path | None, reject: str | Path | None, encoding: str | None) -> Marks:
    """Either option takes a review that a proof sheet saved, or a plain list of characters."""
    if review and reject:
        raise GlyphforgeError("Give --review or --reject, not both.")
    if not (file := review or reject):
        return None
    try:
        text = read_text(file)
    except WrongEncoding:
        # A review that was cut short may end within a character.
        text = Path(file).read_text(encoding="utf-8", errors="replace")
    return parse_review(text, file) if is_review(text) else rejected_characters(file, encoding)


def approvals_for(project: Project, marks: Marks, decisions: Decisions) -> Approvals:
    """Those that the input, the output and the run remember, as this command changes them."""
    drawings, review = project.drawings, marks if isinstance(marks, Review) else None
    if review:
        review.require_made_for(drawings.font)
    of_run = read_record(project.run.folder.path / FOLDER / _FILE, Approvals)
    fonts = drawings.base, project.earlier
    approvals = Approvals.gathered(drawings.font.units_per_em, fonts, of_run)
    approvals.follow(review, decisions.rejected or "")
    return approvals


def save_approvals(approvals: Approvals, run: Path) -> None:
    if approvals.glyphs or approvals.released:
        write_record(run / FOLDER / _FILE, approvals)

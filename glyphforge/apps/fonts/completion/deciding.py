"""What a build holds: the decisions that were remembered, and what this command changes in them."""

from collections.abc import Collection, Iterable, Mapping

from attrs import evolve

from glyphforge.apps.fonts.completion.ledger import Ledger
from glyphforge.apps.fonts.files.memory import Decisions
from glyphforge.apps.fonts.files.survey import Survey
from glyphforge.apps.fonts.proof.review import Review
from glyphforge.support.errors import counted, some

Marks = Review | Collection[str] | None
"""A saved review, or a plain list of the characters to reject."""


def listed(characters: Iterable[str]) -> str:
    return "".join(sorted(set(characters)))


def remembered(given: Survey | None, earlier: Survey | None, ledger: Ledger) -> Decisions:
    """The last decisions of the run or the output. A completed input brings its own."""
    of_output = earlier.memory.decisions if earlier and earlier.memory else None
    if not (given and given.memory and given.is_completed):
        last = ledger.decisions or of_output or Decisions()
        if last.inherited and earlier and given and earlier.family != given.family:
            last = evolve(last, family=earlier.family)
        return evolve(last, inherited=None)
    own = given.memory.decisions or Decisions()
    absent = set(own.characters) - given.characters - set(own.rejected or "")
    own = evolve(
        own,
        characters=listed([*own.characters, *given.generated]),
        deleted=listed({*own.deleted, *given.deleted, *absent} - given.characters),
        family=None,  # It has that name already, or one that the designer gave it since.
        face=None,
        instance=None,
        master=None,
        inherited=None,
    )
    later = next((each for each in (ledger.derived, of_output) if each and each.inherited), None)
    if not (later and later.inherited):
        return evolve(own, inherited=own)
    # What was decided for the output holds until the input decides otherwise.
    before = later.inherited
    added = set(later.characters) - set(before.characters)
    return evolve(
        own,
        characters=listed([*own.characters, *added]),
        rejected=later.rejected if own.rejected == before.rejected else own.rejected,
        deleted=listed({*own.deleted, *later.deleted} - (set(before.deleted) - set(own.deleted))),
        family=later.family,
        parts=later.parts,
        vertical=own.vertical or later.vertical,
        inherited=own,
    )


def _with_rejected(decisions: Decisions, reject: Marks) -> Decisions:
    """A new list takes over the deleted glyphs that it names. An empty one restores them all."""
    if isinstance(reject, Review):
        return evolve(
            decisions,
            rejected=listed(reject.rejections_after(decisions.rejected or "")),
            deleted=listed(set(decisions.deleted).difference(reject.rejected, reject.cleared)),
        )
    if reject is None or listed(reject) == decisions.rejected:
        return decisions
    deleted = set(decisions.deleted).difference(reject) if reject else ()
    return evolve(decisions, rejected=listed(reject), deleted=listed(deleted))


def with_options(
    decisions: Decisions,
    asked: Iterable[str],
    reject: Marks,
    family: str | None,
    parts: bool | None,
) -> Decisions:
    return evolve(
        _with_rejected(decisions, reject),
        characters=listed([*decisions.characters, *asked]),
        family=family or decisions.family,
        parts=decisions.parts if parts is None else parts,
    )


def with_edits_of(earlier: Survey | None, decisions: Decisions) -> Decisions:
    """What the designer deleted from the existing output stays out, and a new name stays on."""
    if not (earlier and earlier.memory):
        return decisions
    built_as = earlier.memory.family
    renamed = built_as is not None and earlier.family not in (None, built_as)
    return evolve(
        decisions,
        deleted=listed([*decisions.deleted, *earlier.deleted]),
        family=earlier.family if renamed else decisions.family,
    )


def changes(
    before: Mapping[str, str], after: Mapping[str, str], drawn: Collection[str]
) -> list[str]:
    """A sentence for each kind of change between two sets of generated shapes."""
    gone = before.keys() - after.keys()
    kinds = {
        "Added": after.keys() - before.keys(),
        "Replaced": {c for c in after.keys() & before.keys() if before[c] not in ("", after[c])},
        "Removed": gone.difference(drawn),
        "Yours now take the place of": gone.intersection(drawn),
    }
    return [
        f"{kind} {counted(len(each), 'generated glyph')}: {some(sorted(each))}."
        for kind, each in kinds.items()
        if each
    ]

"""Give each image the label on which a folder's tables, transcripts and names agree."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from glyphforge.reading.labels.names import label_in_file_name, labels_from_names
from glyphforge.reading.labels.sources import (
    Label,
    Pages,
    Source,
    folder_of,
    from_table,
    from_transcripts,
    tables_among,
)
from glyphforge.reading.labels.tables import NoLabelColumns
from glyphforge.support.errors import GlyphforgeError
from glyphforge.support.textfiles import WrongEncoding
from glyphforge.text.items import normalize

_TRAINING_SPLIT = re.compile(r"(?i)(?<![a-z])train(ing)?(?![a-z])")
_OTHER_SPLIT = re.compile(r"(?i)(?<![a-z])(test(ing)?|val(id(ation)?)?|dev|eval(uation)?)(?![a-z])")


def kept_for_testing(folders: Collection[str]) -> dict[str, str]:
    """Beside `train`, `test` must stay a fair test. Gives the reason to leave out each such one."""
    if not any(map(_TRAINING_SPLIT.search, folders)):
        return {}
    return {
        folder: f"it is kept for testing; to use {folder}, give that folder itself"
        for folder in folders
        if _OTHER_SPLIT.search(folder) and not _TRAINING_SPLIT.search(folder)
    }


def _is_same(first: str, second: str) -> bool:
    return first == second or normalize(first).split() == normalize(second).split()


class Labelling:
    """Some sources give the labels. The others can only contradict them."""

    def __init__(self, root: Path, pages: Pages, others: list[str], encoding: str | None) -> None:
        self._root, self._pages = root, pages
        self.files: set[str] = set()
        self.unmatched: list[tuple[str, str]] = []
        self.order: Iterable[str] = ()
        self._labels: dict[str, Label] = {}
        self._checks: dict[str, list[Label]] = {}
        self._missing = "it has no text in a label table or a transcript beside it"

        table_names = tables_among(others)
        tables = list(self._tables(table_names, encoding))
        has_top_table = bool(tables) and "/" not in tables[0].files[0]
        folders = {file.partition("/")[0] for file in pages}
        if not has_top_table and {"trainA", "trainB"} <= folders:
            raise GlyphforgeError(
                f"{root} holds two sets of images. "
                f"Give them apart: --source {root / 'trainA'} --target {root / 'trainB'}."
            )
        transcripts = from_transcripts(root, pages, others, ".gt.txt", encoding)
        if has_top_table:
            self._take(top := tables.pop(0))
            self.order, self._missing = top.labels, f"it is not in {top.files[0]}"
            for source in (*tables, transcripts):
                self._check(source)
        else:
            self._take(transcripts)
            self._take_tables(tables)

        texts = [f for f in others if f not in table_names and not f.lower().endswith(".gt.txt")]
        self._take_hints(texts, encoding, may_label=not has_top_table and not transcripts.labels)

    def _tables(self, names: list[str], encoding: str | None) -> Iterator[Source]:
        below: dict[str, list[str]] = {folder_of(table): [] for table in names}
        for file, images in self._pages.items() if names else ():
            for folder in ("", *(file[: slash.end()] for slash in re.finditer("/", file))):
                below.get(folder, []).extend(images)
        for table in names:
            try:
                yield from_table(self._root, table, below[folder_of(table)], encoding)
            except NoLabelColumns:  # such as a list of classes, named labels.txt
                if table == names[0] and "/" not in table:
                    raise

    def _take(self, source: Source) -> None:
        for name, label in source.labels.items():
            self._labels.setdefault(name, label)
        self._check(source)
        self.unmatched += source.unmatched

    def _check(self, source: Source) -> None:
        self.files.update(source.files)
        for name, label in source.labels.items():
            if label.text and label is not self._labels.get(name):
                self._checks.setdefault(name, []).append(label)

    def _take_tables(self, tables: list[Source]) -> None:
        """Subfolders with tables of their own."""
        for_testing = kept_for_testing([folder_of(each.files[0]) for each in tables])
        taken = set()
        for source in tables:
            folder = folder_of(source.files[0])
            if doubt := for_testing.get(folder):
                source.labels = dict.fromkeys(source.labels, Label("", folder, doubt=doubt))
            (self._check if folder in taken else self._take)(source)
            taken.add(folder)

    def _take_hints(self, texts: list[str], encoding: str | None, may_label: bool) -> None:
        """A name or a plain x.txt may be anything, so it counts only where most of its kind do."""
        named = Source()
        for file in self._pages:
            if text := label_in_file_name(file):
                named.labels[file] = Label(text, "its name")
        unlabelled = [file for file in self._pages if may_label and file not in self._labels]
        # One character as a name leaves less doubt than a text file does.
        unnamed = [f for f in unlabelled if f not in named.labels or len(named.labels[f].text) > 1]
        beside = Source()
        try:
            beside = from_transcripts(self._root, self._pages, texts, ".txt", encoding)
        except WrongEncoding:
            if 2 * len(unnamed) > len(self._pages):  # they are the only labels
                raise
        if unnamed and 2 * sum(file in beside.labels for file in unnamed) >= len(unlabelled):
            self._take(beside)
        elif unlabelled and (names := labels_from_names(self._root, unlabelled)):
            labels = {
                page: Label(text, "its name")
                for file, text in names.items()
                for page in self._pages[file]
            }
            self._take(Source(labels))
            self._missing = "its name is not a label, as the others' are"
        for source in (named, beside):
            shared = source.labels.keys() & self._labels.keys()
            agreed = sum(_is_same(source.labels[n].text, self._labels[n].text) for n in shared)
            if 2 * agreed > len(shared):
                self._check(source)

    def label(self, name: str, is_later_page: bool) -> Label | None:
        """None in a folder without labels."""
        if not self._labels and not self.files:
            return None
        if (label := self._labels.get(name)) is None:
            advice = "; a label table names a later page as in x.tif#2" * is_later_page
            return Label("", "", doubt=self._missing + advice)
        if label.doubt:
            return label
        if not label.text:
            return Label("", "", doubt=f"it has no text in {label.origin}")
        for other in self._checks.get(name, ()):
            if not _is_same(label.text, other.text):
                doubt = f"{label.origin} and {other.origin} give it different texts; mend one"
                return Label("", "", doubt=doubt)
        return label

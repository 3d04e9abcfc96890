"""Labels that disagree or are doubtful are named, and labels that are plain are read."""

import zipfile

import pytest
from PIL import Image
from tiny import WORDS, drawn

from glyphforge import Frame
from glyphforge.reading.labels.folder import scan_folder
from glyphforge.support.errors import GlyphforgeError

METADATA = '{"file_name": "a.png", "text": "永"}\n{"file_name": "b.png", "text": "和"}\n'


def folder_of(root, images, files=None):
    for name, text in (dict.fromkeys(images.split(), "") | (files or {})).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def labels(root):
    folder = scan_folder(root)
    return {entry.name_in(root): entry.text for entry in folder.entries}, dict(folder.skipped)


@pytest.mark.parametrize(
    "correction",
    [
        {"a.gt.txt": "永\n", "b.gt.txt": "禾\n"},
        {"labels.tsv": "file\ttext\nb.png\t禾\n"},
        {"labels.txt": "a.png\t永\nb.png\t禾\n"},
    ],
)
def test_a_correction_beside_a_table_is_not_ignored(tmp_path, correction):
    read, skipped = labels(
        folder_of(tmp_path, "a.png b.png", {"metadata.jsonl": METADATA} | correction)
    )
    assert read == {"a.png": "永"}
    assert "metadata.jsonl and" in skipped["b.png"]
    assert "different texts" in skipped["b.png"]


def test_other_spellings_agree_and_a_list_of_classes_is_no_table(tmp_path):
    files = {"labels.csv": "a.png,لا  آ\n", "a.gt.txt": "\ufefb ا\u0653", "labels.txt": "x\ny\n"}
    folder = scan_folder(folder_of(tmp_path, "a.png", files))
    assert (len(folder.entries), list(folder.passed_over)) == (1, ["labels.txt"])


def test_names_contradict_a_table_only_where_most_of_them_agree_with_it(tmp_path):
    root = folder_of(tmp_path, "一.png 二.png 三.png", {"labels.csv": "一,一\n二,二\n三,四\n"})
    assert list(labels(root)[1]) == ["三.png"]
    folder_of(tmp_path, "", {"labels.csv": "一,壹\n二,贰\n三,叁\n"})
    assert list(labels(root)[0].values()) == list("壹贰叁")


@pytest.mark.parametrize("value", ["NaN", '["永"]', '{"a": 1}', "true", "1.5", '"#NAME?"'])
def test_a_value_that_is_not_text_is_no_label(tmp_path, value):
    rows = f'{{"file": "a.png", "text": {value}}}\n{{"file": "b.png", "text": 7, "writer": NaN}}'
    folder = scan_folder(folder_of(tmp_path, "a.png b.png", {"metadata.jsonl": rows}))
    assert [(entry.text, entry.style) for entry in folder.entries] == [("7", None)]
    assert "not text" in dict(folder.skipped)["a.png"]


def write_words(root, folders):
    for folder, texts in folders.items():
        (root / folder).mkdir()
        for number, ink in enumerate(
            drawn(texts, Frame("word", 48), "bundled:noto-naskh-arabic").inks
        ):
            Image.fromarray(255 - ink).save(root / folder / f"{number}.png")
    return root


@pytest.mark.parametrize(
    "folders",
    [
        {"أحمد": WORDS[:1], "فاطمة": WORDS[1:2]},
        {"جلنار": WORDS, "ميسون": WORDS},
        {"جلنار": [" ".join(WORDS)]},
    ],
    ids=["common names", "different words", "lines"],
)
def test_a_writers_folder_is_not_a_label(tmp_path, folders):
    with pytest.raises(GlyphforgeError, match="could be a writer or a text"):
        scan_folder(write_words(tmp_path, folders))


def test_a_folder_for_each_word_is_a_label(tmp_path):
    root = write_words(tmp_path, {word: [word] * 3 for word in [*WORDS, "علي"]})
    assert all(name.startswith(f"{text}/") for name, text in labels(root)[0].items())


def test_labels_inside_a_writers_folder_outrank_its_name(tmp_path):
    named = folder_of(tmp_path / "1", "أحمد/کتاب.png أحمد/قلم.png أحمد/scan.png")
    assert list(labels(named)[1]) == ["أحمد/scan.png"]
    for number, beside in enumerate([{"أحمد/a.txt": "قلم"}, {"أحمد/labels.csv": "a.png,قلم"}], 2):
        root = folder_of(tmp_path / str(number), "أحمد/a.png", beside)
        assert labels(root) == ({"أحمد/a.png": "قلم"}, {})


def test_plain_text_files_label_images_unless_they_are_notes(tmp_path):
    root = folder_of(tmp_path / "1", "a.jpg b.jpg c.jpg", {"a.txt": "永\n", "b.TXT": "和"})
    assert (labels(root)[0], list(labels(root)[1])) == ({"a.jpg": "永", "b.jpg": "和"}, ["c.jpg"])
    folder = scan_folder(folder_of(tmp_path / "2", "永.png", {"永.txt": "drawn on Monday"}))
    assert (folder.entries[0].text, list(folder.passed_over)) == ("永", ["永.txt"])


def test_splits_are_read_and_the_test_split_stays_out_of_training(tmp_path):
    tables = {f"{split}/metadata.jsonl": METADATA for split in ("train", "test")}
    root = folder_of(tmp_path, "train/a.png train/b.png test/a.png test/b.png", tables)
    read, skipped = labels(root)
    assert read == {"train/a.png": "永", "train/b.png": "和"}
    assert list(skipped) == ["test/a.png", "test/b.png"]
    assert labels(root / "test") == ({"a.png": "永", "b.png": "和"}, {})


def test_a_whole_path_in_a_table_stays_out_of_the_reasons(tmp_path):
    root = folder_of(tmp_path, "a.png", {"labels.csv": "a.png,永\n/home/me/b.png,和\n"})
    assert list(labels(root)[1]) == ["…/b.png"]


def write_workbook(file, rows):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def links(kind, target):
        link = f'<Relationship Id="r1" Type="{relations}/{kind}" Target="{target}"/>'
        return f"<Relationships>{link}</Relationships>"

    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    sheets = '<sheets><sheet name="S" sheetId="1" r:id="r1"/></sheets>'
    merge = '<mergeCells><mergeCell ref="C3:C4"/></mergeCells>'
    body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    with zipfile.ZipFile(file, "w") as book:
        book.writestr("_rels/.rels", links("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{relations}">{sheets}</workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", links("worksheet", "sheet.xml"))
        book.writestr(
            "xl/sheet.xml", f"<worksheet><sheetData>{body}</sheetData>{merge}</worksheet>"
        )


def test_a_workbook_reads_as_a_table(tmp_path):
    root = folder_of(tmp_path, "1.png b.png c.png", {"labels.xlsx": "junk", "~$labels.xlsx": ""})
    with pytest.raises(GlyphforgeError, match=r"labels\.xlsx is damaged"):
        scan_folder(root)
    rows = [["Scans"], ["File", "Text", "Writer"], [1, "永", 7], ["b.png", 1947], ["c.png", 1.5]]
    write_workbook(root / "labels.xlsx", rows)
    folder = scan_folder(root)
    assert [(entry.text, entry.style) for entry in folder.entries] == [("永", "7"), ("1947", "7")]
    assert (list(dict(folder.skipped)), folder.passed_over) == (["c.png"], {})

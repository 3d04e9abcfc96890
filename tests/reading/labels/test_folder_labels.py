import pytest

from glyphforge.reading.labels.folder import scan_folder
from glyphforge.support.errors import GlyphforgeError


def make_folder(root, *names):
    """Scanning never opens an image, so empty files will do."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def texts(root, **options):
    return [entry.text for entry in scan_folder(root, **options).entries]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["永.png", "𠀀.PNG"], ["永", "𠀀"]),
        (["永_1.png", "永_2.jpg"], ["永", "永"]),
        (["U+20000.png", "U+6C38.png", "uni5929.png"], ["𠀀", "永", "天"]),
        (["05929.png", "06C38.png"], ["天", "永"]),
        (["天/5929.png", "永/0001.png"], ["天", "永"]),
        (["06C38/1.png", "06C38/2.png"], ["永", "永"]),
        (["کتاب/1.png"], ["کتاب"]),
        (["楷/永.png"], ["永"]),
        (["\u1112\u1161\u11ab.png"], ["한"]),
        (["0001.png", "0002.png", "5929.png"], [None] * 3),
        (["trainA/1.png", "trainA/face.png", "trainA/扫描1.png"], [None] * 3),
        (["a.png", "b.png", "图.png"], [None] * 3),
    ],
)
def test_labels_from_names(tmp_path, names, expected):
    assert texts(make_folder(tmp_path, *names)) == expected


@pytest.mark.parametrize(
    "names", [["5929.png", "5730.png"], ["27704.png"], ["0001.png", "6C38.png"]]
)
def test_a_name_that_could_be_either_is_not_guessed(tmp_path, names):
    with pytest.raises(GlyphforgeError, match=r"serial number or a code point.*U\+6C38"):
        scan_folder(make_folder(tmp_path, *names))


def test_system_files_are_ignored_and_a_stray_image_is_named(tmp_path):
    junk = [".DS_Store", "Thumbs.db", "._永.png", "__MACOSX/天.png", ".cache/天.png"]
    folder = scan_folder(make_folder(tmp_path, "永.png", "天.png", "preview.png", *junk))
    assert [entry.text for entry in folder.entries] == ["天", "永"]
    assert [name for name, _ in folder.skipped] == ["preview.png"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("labels.tsv", "file\ttext\twriter\nb.png\tکیا, ہے\t7\na.png\t永\t\n"),
        ("labels.csv", 'file_name,text,style\r\nb.png,"کیا, ہے",7\r\na.png,永'),
        ("Labels.CSV", "My scans;;\n\nTEXT;Font;File Name\n;;\nکیا, ہے;7;b.png\n永;;./a.png\n"),
        ("labels.tsv", '"file"\t"text"\t"writer"\n"b"\t"کیا, ہے"\t"7"\n"A.PNG"\t"永"\t""\n'),
        (
            "metadata.jsonl",
            '{"file_name": "b.png", "text": "کیا, ہے", "writer": 7}\n\n'
            '{"file_name": "a.png", "text": "\\u6c38", "writer": null}',
        ),
    ],
)
def test_tables_read_alike_and_keep_their_order(tmp_path, name, table, encoding):
    root = make_folder(tmp_path / "my 字", "a.png", "b.png")
    (root / name).write_bytes(table.encode(encoding))
    folder = scan_folder(root)
    assert [(entry.path, entry.text, entry.style) for entry in folder.entries] == [
        (root / "b.png", "کیا, ہے", "7"),
        (root / "a.png", "永", None),
    ]
    assert folder.skipped == []


@pytest.mark.parametrize("name", ["labels.txt", "labels.tsv"])
def test_headerless_table_with_a_lone_quote(tmp_path, name):
    make_folder(tmp_path, "images/1.png", "images/2.png")
    (tmp_path / name).write_text('images\\2.png\t"کیا\n1.png\t<script>\n', encoding="utf-8")
    assert texts(tmp_path) == ['"کیا', "<script>"]


def test_doubtful_rows_are_skipped_with_reasons(tmp_path):
    root = make_folder(tmp_path / "scans", *(f"{name}.png" for name in "abcde"), "../out.png")
    rows = "file,text\na.png,一\nb.png,\nc.png,二\nc.png,三\nd.png,四,五\n../out.png,六\n"
    (root / "labels.csv").write_text(rows, encoding="utf-8")
    folder = scan_folder(root)
    assert [entry.text for entry in folder.entries] == ["一"]
    reasons = dict(folder.skipped)
    assert "no text" in reasons["b.png"]
    assert "different texts" in reasons["c.png"]
    assert "too many cells" in reasons["d.png"]
    assert "not in labels.csv" in reasons["e.png"]
    assert "no one image" in reasons["../out.png"]


def test_transcripts_beside_images_and_their_encoding(tmp_path):
    make_folder(tmp_path, "1.png", "2.bin.png", "3.png")
    (tmp_path / "1.gt.txt").write_bytes("汉 字\r\n".encode("gbk"))
    (tmp_path / "2.gt.txt").write_bytes("永".encode("gbk"))
    with pytest.raises(GlyphforgeError, match="--encoding"):
        scan_folder(tmp_path)
    assert texts(tmp_path, encoding="gbk") == ["汉 字", "永"]


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("labels.csv", "a.png,x,y\n", "Add a header row"),
        ("labels.csv", "file,writer\na.png,w1\n", "Add a header row"),
        ("labels.csv", "file,text\nb.png,x\n", "No image .* has a label"),
        ("labels.csv", 'file,text\na.png,"x\nb.png,y\n', "unclosed quote"),
        ("labels.tsv", 'file\ttext\na.png\t"x\ny"\n', "line break in a cell"),
        ("metadata.jsonl", '{"file_name": "a.png", "text": "x"}\n{"file_', "Line 2 of"),
    ],
)
def test_bad_tables_are_explained(tmp_path, name, table, message):
    (make_folder(tmp_path, "a.png") / name).write_text(table, encoding="utf-8")
    with pytest.raises(GlyphforgeError, match=message):
        scan_folder(tmp_path)


def test_wrong_folders_are_explained(tmp_path):
    with pytest.raises(GlyphforgeError, match="not a folder"):
        scan_folder(tmp_path / "missing")
    with pytest.raises(GlyphforgeError, match="no images"):
        scan_folder(tmp_path)
    with pytest.raises(GlyphforgeError, match=r"--source .*trainA --target .*trainB"):
        scan_folder(make_folder(tmp_path, "trainA/1.png", "trainB/1.png"))

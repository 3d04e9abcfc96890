"""Ground truth as eScriptorium and Transkribus export it."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import glyphforge
from glyphforge import GlyphforgeError
from glyphforge.reading.datasets.ink_reader import InkReader
from glyphforge.reading.labels.folder import scan_folder
from glyphforge.reading.pages import cutting
from glyphforge.reading.scans.framing import crop_to_ink

SIZE, BASELINES, TEXTS = (400, 240), (70, 120, 170), ["one two three", "four five six", "seven ten"]


def page_image(slope=0.0):
    """Line n has 4 + n blocks. A tail from the first line hangs into the second one's box."""
    image = Image.new("L", SIZE, 215)
    draw = ImageDraw.Draw(image)
    for line, y in enumerate(BASELINES):
        for x in range(50, 50 + 50 * (4 + line), 50):
            draw.rectangle((x, y - 14 + slope * x, x + 20, y + slope * x), outline=20, width=4)
    if not slope:
        draw.line([(68, 70), (85, 96)], fill=20, width=4)
    return image


def box(y, k=1.0, slope=0.0):
    corners = [(40, y - 32), (360, y - 32), (360, y + 12), (40, y + 12)]
    return " ".join(f"{k * x},{k * (top + slope * x)}" for x, top in corners)


def page_line(y, text, k=1.0, slope=0.0, coords=True, baseline=True, step=1):
    ends = [f"{k * x},{k * (y + slope * x)}" for x in (40, 360)][::step]
    return (
        f'<TextLine id="l{y}">'
        + f'<Coords points="{box(y, k, slope)}"/>' * coords
        + f'<Baseline points="{" ".join(ends)}"/>' * baseline
        + (text if "<" in text else equiv(text))
        + "</TextLine>"
    )


def equiv(text, index=""):
    return f"<TextEquiv {index and f'index={index!r}'}><Unicode>{text}</Unicode></TextEquiv>"


def page_xml(texts=TEXTS, image="p.png", k=1.0, lines=None, **options):
    lines = lines or [page_line(y, t, k, **options) for y, t in zip(BASELINES, texts, strict=False)]
    return (
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">'
        f'<Page imageFilename="{image}" imageWidth="{400 * k}" imageHeight="{240 * k}">'
        f"<TextRegion>{''.join(lines)}</TextRegion></Page></PcGts>"
    )


def alto(texts=TEXTS, image="p.png", k=1.0, unit="pixel", sized=True):
    lines = [
        f'<TextLine ID="l{y}" HPOS="{40 * k}" VPOS="{(y - 32) * k}" WIDTH="{320 * k}" '
        f'HEIGHT="{44 * k}" BASELINE="{y * k}">'
        + (text if "<" in text else f'<String CONTENT="{text}"/>')
        + "</TextLine>"
        for y, text in zip(BASELINES, texts, strict=False)
    ]
    size = f'WIDTH="{400 * k}" HEIGHT="{240 * k}"' * sized
    return (
        f"<alto><Description><MeasurementUnit>{unit}</MeasurementUnit><sourceImageInformation>"
        f"<fileName>{image}</fileName></sourceImageInformation></Description>"
        f"<Layout><Page {size}><TextBlock>{''.join(lines)}</TextBlock></Page></Layout></alto>"
    )


def export(root, files, images=("p.png",), slope=0.0):
    for name in (*files, *images):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name in images:
        page_image(slope).save(root / name, dpi=(100, 100))
    for name, text in files.items():
        (root / name).write_text(text, "utf-8")
    return root


def texts_of(root):
    return [entry.text for entry in scan_folder(root).entries]


def cuts_of(root):
    entries = scan_folder(root).entries
    return list(map(crop_to_ink, map(InkReader(entries).read, entries)))


def pieces(ink):
    return ndimage.label(ink > 0, np.ones((3, 3)))[1]


def old_points(y):
    points = (point.split(",") for point in box(y).split())
    return "".join(f'<Point x="{x}" y="{top}"/>' for x, top in points)


@pytest.mark.parametrize(
    "xml",
    [
        page_xml(),
        page_xml(coords=False),
        page_xml(baseline=False),
        page_xml(step=-1),
        page_xml(k=3.0),
        page_xml(
            lines=[
                f"<TextLine><Coords>{old_points(y)}</Coords>{equiv('a b')}</TextLine>"
                for y in BASELINES
            ]
        ),
        alto(),
        alto(k=12.0, unit="inch1200"),
        alto(k=2.54, unit="mm10", sized=False),
    ],
    ids=["page", "baselines", "boxes", "leftwards", "scaled", "2010", "alto", "inch1200", "mm10"],
)
def test_a_line_has_its_own_strokes_whole_and_no_others(tmp_path, xml):
    first, second, third = cuts_of(export(tmp_path, {"p.xml": xml}))
    assert [pieces(cut) for cut in (first, second, third)] == [4, 5, 6]
    assert len(first) >= 41 and len(second) <= 18
    assert first[:8, -21:].any() and not first[20:, 60:].any()  # upright, with the tail on the left


@pytest.mark.parametrize("baseline", [True, False])
def test_a_sloping_line_is_levelled(tmp_path, baseline):
    cut = cuts_of(export(tmp_path, {"p.xml": page_xml(slope=0.1, baseline=baseline)}, slope=0.1))[2]
    assert pieces(cut) == 6 and len(cut) <= 21


def test_coordinates_may_ignore_the_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    page_image().save(export(tmp_path, {"p.xml": page_xml()}) / "p.png", exif=exif)
    assert list(map(pieces, cuts_of(tmp_path))) == [4, 5, 6]


METS = (
    '<mets xmlns:x="http://www.w3.org/1999/xlink">'
    '<file ID="i"><FLocat x:href="scans/p.png"/></file>'
    '<file ID="t"><FLocat x:href="text/7.xml"/></file>'
    '<div><fptr><par><area FILEID="i"/><area FILEID="t"/></par></fptr></div></mets>'
)


@pytest.mark.parametrize(
    ("files", "image"),
    [
        ({"d/page/p.xml": page_xml(), "d/metadata.xml": "<trpDocMetadata/>"}, "d/p.png"),
        ({"page/p.xml": page_xml(), "alto/p.xml": alto(image="")}, "p.png"),
        ({"alto/p.xml": alto(image="C:\\scans\\p.tif")}, "images/p.png"),
        ({"p.xml": "\ufeff\n" + page_xml(image="old name.png")}, "p.png"),
        ({"text/7.xml": alto(image=""), "METS.xml": METS}, "scans/p.png"),
    ],
)
def test_export_layouts(tmp_path, files, image):
    folder = scan_folder(export(tmp_path, files, [image]))
    names = {entry.name_in(tmp_path): entry.text for entry in folder.entries}
    assert names == {f"{image}#line{n}": text for n, text in enumerate(TEXTS, 1)}
    assert not folder.skipped and not folder.passed_over


def test_the_text_of_a_line(tmp_path):
    def word(text, x):
        return f'<Word><Coords points="{x},0 {x + 9},9"/>{equiv(text)}</Word>'

    texts = [equiv("guess", "2") + equiv("true", "1"), word("a", 0) + word("b", 20)]
    export(tmp_path, {"p.xml": page_xml([*texts, word("نعم", 0) + word("قال", 20)])})
    assert texts_of(tmp_path) == ["true", "a b", "قال نعم"]
    a, b = '<String CONTENT="a"/>', '<String CONTENT="b"/>'
    export(
        tmp_path, {"p.xml": alto([f'{a}{b}<SP/>{a}<HYP CONTENT="175"/>', a + b, "x &amp; y\xad"])}
    )
    assert texts_of(tmp_path) == ["ab a-", "a b", "x & y-"]


def test_what_cannot_be_used_is_named(tmp_path):
    files = {
        "page/p.xml": page_xml(["one", "", "three"]),
        "alto/p.xml": alto(["one", "", "tree"]),
        "page/cut.xml": page_xml()[:200],
        "page/lost.xml": page_xml(image="/home/me/lost.png"),
        "page/q.xml": page_xml(image="r.png"),
    }
    folder = scan_folder(export(tmp_path, files, ["p.png", "q.png", "r.png"]))
    assert [entry.text for entry in folder.entries] == ["one"]
    reasons = dict(folder.skipped)
    assert "not transcribed" in reasons["p.png#line2"]
    assert "different texts" in reasons["p.png#line3"]
    assert "damaged" in reasons["page/cut.xml"]
    assert reasons["page/lost.xml"] == "its image lost.png is not in the folder"
    assert "has the name of q.png" in reasons["page/q.xml"]
    assert "no PAGE or ALTO" in reasons["r.png"]


def test_a_cropped_page_is_refused(tmp_path):
    page_image().crop((0, 40, 400, 240)).save(export(tmp_path, {"p.xml": page_xml()}) / "p.png")
    found = glyphforge.inspect(tmp_path)
    assert found.images == 0 and "another shape" in found.skipped["p.png#line1"]


def test_nothing_outside_the_folder_is_read(tmp_path):
    export(tmp_path, {"other.txt": "private"}, ["out.png"])
    entity = f'<!DOCTYPE PcGts [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    files = {
        "a.xml": page_xml(image="../out.png"),
        "b.xml": page_xml(image=str(tmp_path / "out.png")),
        "p.xml": entity + page_xml(["&e;"]),
    }
    with pytest.raises(GlyphforgeError, match=r"out\.png is not in the folder"):
        scan_folder(export(tmp_path / "named", files))
    folder = scan_folder(export(tmp_path / "named", {"q.xml": page_xml(image="q.png")}, ["q.png"]))
    assert {entry.path.name for entry in folder.entries} == {"q.png"}
    assert "entities" in dict(folder.skipped)["p.xml"]


def test_documents_keep_their_own_images_and_test_pages_stay_out(tmp_path):
    files = {f"{d}/page/p.xml": page_xml([d, d]) for d in ("train", "train-lost", "test")}
    assert texts_of(export(tmp_path, files, ["train/p.png", "test/p.png"])) == ["train", "train"]


def test_a_label_table_still_decides(tmp_path):
    files = {"p.xml": page_xml(), "labels.tsv": "file\ttext\nline.png\tword\n"}
    assert texts_of(export(tmp_path, files, ["p.png", "line.png"])) == ["word"]


def test_each_page_is_decoded_once(tmp_path, monkeypatch):
    read, decoded = cutting.read_grey, []
    monkeypatch.setattr(cutting, "read_grey", lambda *a: decoded.append(a) or read(*a))
    export(tmp_path, {"p.xml": page_xml(), "q.xml": alto(image="q.png")}, ["p.png", "q.png"])
    assert glyphforge.inspect(tmp_path).images == 6
    assert len(decoded) == 2

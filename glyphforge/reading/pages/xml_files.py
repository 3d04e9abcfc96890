"""Open the XML files of an export, and tell what each one is."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen
from lxml import etree

from glyphforge.reading.pages.alto import alto_layouts
from glyphforge.reading.pages.layout import Layout
from glyphforge.reading.pages.page_xml import page_layouts

_MAX_BYTES = 256 * 2**20
_LAYOUT_TAG = re.compile(rb"<(\w+:)?(PcGts|alto)\b")
_LINK = "{http://www.w3.org/1999/xlink}href"
_READERS = {"PcGts": page_layouts, "alto": alto_layouts}


@frozen(kw_only=True)
class XmlFile:
    """A PAGE, ALTO or METS file, or the metadata that Transkribus adds."""

    layouts: tuple[Layout, ...] = ()
    is_page_xml: bool = False
    version: str = ""
    groups: tuple[tuple[str, ...], ...] = ()
    """For a METS file, the files of each page."""
    fault: str | None = None


def _mets_groups(root: etree._Element) -> Iterator[tuple[str, ...]]:
    links = {
        file.get("ID"): place.get(_LINK, "")
        for file in root.iter("{*}file")
        for place in file.iterfind("{*}FLocat")
    }
    for division in root.iter("{*}div"):
        pointers = (
            each for pointer in division.iterfind("{*}fptr") for each in pointer.iter("{*}*")
        )
        yield tuple(links[key] for each in pointers if (key := each.get("FILEID")) in links)


def read_xml(path: Path) -> XmlFile | None:
    """None for XML of another kind. Nothing that the file refers to is opened."""
    try:
        if not path.is_file() or path.stat().st_size > _MAX_BYTES:
            return None
        data = path.read_bytes()
    except OSError:
        return None
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True
    )
    try:
        root = etree.fromstring(data.removeprefix(b"\xef\xbb\xbf").lstrip(), parser)
    except etree.XMLSyntaxError as error:
        fault = f"its XML is damaged at line {error.lineno}; export it again"
        return XmlFile(fault=fault) if _LAYOUT_TAG.search(data[:4096]) else None
    kind = etree.QName(root).localname
    if kind not in _READERS:
        is_known = kind in ("mets", "trpDocMetadata", "trpDoc")
        return XmlFile(groups=tuple(_mets_groups(root))) if is_known else None
    if any(isinstance(each, etree._Entity) for each in root.iter()):
        return XmlFile(fault="it uses XML entities, which are not read; export it again")
    return XmlFile(
        layouts=tuple(_READERS[kind](root)),
        is_page_xml=kind == "PcGts",
        version=hashlib.sha256(data).hexdigest(),
    )

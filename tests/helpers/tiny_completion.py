"""What the tests of `complete` share: a tiny model, a cut-down font, and no OCR."""

import pytest
from fontTools import subset
from fontTools.ttLib import TTFont

from glyphforge import NotJudged
from glyphforge.apps.fonts.proof import ranking
from glyphforge.reading.fonts import font_file

TINY = {
    "generator.channels": 4,
    "generator.flow_channels": 4,
    "discriminators.main.channels": 4,
    "data.source.charset": "",
    "metrics": {},
    "training.batch_size": 2,
}


@pytest.fixture(scope="module", autouse=True)
def without_ocr():
    """As in an installation without the eval extra. It acts in each module that imports it."""

    def missing(inks):
        raise NotJudged("it needs the eval extra")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "read_hanzi", missing)
        yield


def cut(source, characters):
    font, subsetter = TTFont(font_file(source)), subset.Subsetter()
    subsetter.populate(text=characters)
    subsetter.subset(font)
    return font

"""Staging a pass with another number of images than the recipe's batch has."""

import pytest
import torch
from tiny import TINY

from glyphforge import GlyphforgeError
from glyphforge.testing import Workbench


@pytest.fixture(scope="module")
def bench(glyph_folder):
    return Workbench(target=glyph_folder, settings=TINY | {"data.paired": 1})


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("staged", ["given", "real", "fake"])
def test_the_whole_pass_has_as_many_rows_as_the_staged_images(bench, staged, count):
    images = torch.rand(count, 1, 32, 32)
    p = bench.make_pass(**{staged: images})
    assert getattr(p, staged).equal(images)
    values = [p.given, p.real, p.fake, p.cycled, p.output.extras["warped"], p.on_fake("score")]
    values += [p.wanted.code("strokes"), p.target.style, p.detached().critic_gradient("score")]
    assert {len(each) for each in values} == {count} == {p.paired}
    assert p.source.text.equal(p.target.text)


def test_staged_images_of_two_counts_are_refused(bench):
    with pytest.raises(GlyphforgeError, match="same number of images"):
        bench.make_pass(given=torch.zeros(1, 1, 32, 32), fake=torch.zeros(2, 1, 32, 32))

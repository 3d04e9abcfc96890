import numpy as np
import torch
from glyphforge_builtin.generators.warp import Warp
from glyphforge_builtin.imageops import shifted
from glyphforge_builtin.losses.registered import registered
from planting import plant_fault
from scipy import ndimage

from glyphforge import Context, Inputs, to_image, to_ink
from glyphforge.apps.fonts.completion.inking import edge_level_for
from glyphforge.apps.fonts.completion.rendering import drawn, resized
from glyphforge.apps.fonts.proof import ranking
from glyphforge.apps.fonts.proof.ranking import ranked, readings
from glyphforge.evaluation.strokes.faults import measure_strokes
from glyphforge.reading.fonts.font import Font

TEXT = "永和九年岁在癸丑暮春之初"
SANS = Font("bundled:noto-sans-sc")


def test_a_misreading_counts_only_where_the_source_reads_correctly(monkeypatch):
    sources = drawn(SANS, TEXT, 64)
    built = sources.copy()
    built[5] = plant_fault(built[5], np.random.default_rng(0), "erase")
    answers = iter([["水", "禾", *TEXT[2:]], ["永", "禾"]])
    monkeypatch.setattr(ranking, "read_hanzi", lambda inks: next(answers))
    strokes = dict(zip(TEXT, measure_strokes(sources, built), strict=True))
    proof = ranked(TEXT, strokes, {}, readings(TEXT, sources, built), {})
    flagged = {verdict.character: verdict.reasons for verdict in proof.verdicts[:2]}
    assert flagged == {"永": ("misread as 水",), "在": ("lost stroke",)}
    assert not any(verdict.reasons for verdict in proof.verdicts[2:])
    assert proof.remarks[0].endswith("another character: 和")


def test_the_edge_level_brings_light_strokes_to_the_drawn_weight():
    real = drawn(SANS, TEXT, 256)
    light = ndimage.gaussian_filter(ndimage.minimum_filter(real, (1, 2, 2)), (0, 2, 2))
    assert (light > 127).sum() < 0.96 * (real > 127).sum()
    weighted = light >= edge_level_for(light, real)
    assert abs(weighted.sum() / (real > 127).sum() - 1) < 0.01


def test_an_enlarged_source_gives_the_trained_image_enlarged():
    torch.manual_seed(0)
    module = Warp(channels=4, dropout=0.5, shake=0.1).build(Context(size=64, width=64)).eval()
    module.flow.output.bias.data += 1

    def restyled(size):
        image = to_image(torch.from_numpy(drawn(SANS, TEXT[:2], size)))
        inputs = Inputs(image=image, code=None, style=torch.zeros(2), noise=torch.zeros(2, 32))
        return to_ink(module(inputs).image.detach())

    small, large = restyled(64), restyled(256)
    assert large.shape == (2, 256, 256)
    assert np.abs(resized(large, 64) / 255 - small / 255).mean() < 0.025
    assert np.abs(drawn(SANS, TEXT[:2], 64) / 255 - small / 255).mean() > 0.1


def test_registration_undoes_a_small_shift():
    fixed = torch.from_numpy(drawn(SANS, TEXT, 64))[:, None] / 255
    moving = shifted(fixed, 2, -1)
    before, after = (
        (each - fixed).abs().mean() for each in (moving, registered(moving, fixed, 0.06))
    )
    assert after < before / 4

"""CycleGAN, zi2zi and the CTT-style recipe, and several fonts in one model."""

import shutil

import numpy as np
import pytest
import torch
from attrs import evolve
from fontTools import subset
from fontTools.ttLib import TTFont
from glyphforge_builtin.datasets.fonts import FontsDataset
from glyphforge_builtin.losses.pixels import PixelCrossEntropy
from glyphforge_builtin.losses.zi2zi import Constancy, StyleCategory
from glyphforge_builtin.metrics.pixels import L1
from glyphforge_builtin.metrics.style import Style
from layer_shapes import conv_shapes
from tiny import HANZI, TINY, tiny_trainer, write_folder

import glyphforge
from glyphforge import GlyphforgeError, Inputs, NotJudged, Pass, load_recipe
from glyphforge.evaluation.references import choose_references, gather_evidence
from glyphforge.model.networks import Networks
from glyphforge.model.training_data import load_training_data
from glyphforge.reading.fonts.font import font_file
from glyphforge.testing import Workbench, check_component

FEW = {"data.target.charset": "", "data.held_out": 0.25}


@pytest.fixture(scope="module")
def fonts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fonts")
    for name, bundled in (("kai", "kai"), ("黑体", "noto-sans-sc")):
        font, cutter = TTFont(font_file(f"bundled:{bundled}")), subset.Subsetter()
        cutter.populate(text=HANZI)
        cutter.subset(font)
        font.save(folder / f"{name}.TTF")
    (folder / "OFL.txt").write_text("A licence", encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("cyclegan", "strokegan"),
    [("cyclegan", "strokegan-resnet"), ("paper/cyclegan", "paper/strokegan")],
)
def test_cyclegan_is_strokegan_less_its_stroke_code(cyclegan, strokegan):
    table = load_recipe(strokegan).table()
    del table["encoders"]["strokes"], table["losses"]["stroke"]
    del table["discriminators"]["main"]["heads"]["strokes"]
    assert load_recipe(cyclegan).table() == table


@torch.no_grad()
def generator_shapes(name):
    recipe = load_recipe(name)
    context = recipe.context(styles="ab")
    generator = recipe.generator.options.build(context).eval()
    image = torch.zeros(1, context.channels, context.size, context.size)
    inputs = Inputs(image=image, code=None, style=torch.tensor([1]), noise=torch.zeros(1, 1))
    return generator, conv_shapes(generator, lambda: generator(inputs))


def test_zi2zi_has_its_published_layers():
    generator, shapes = generator_shapes("paper/zi2zi")
    widths = [64, 128, 256, 512, 512, 512, 512, 512]
    down = [(5, 2, width, 128 >> level, 128 >> level) for level, width in enumerate(widths)]
    assert shapes == [*down, *down[-2::-1], (5, 2, 3, 256, 256)]
    assert generator.styles.weight.shape == (2, 128)
    losses = load_recipe("paper/zi2zi").losses
    assert (losses["pixel"].options.weight, losses["constancy"].options.weight) == (100, 15)


def test_ctt_has_eight_encoder_layers_of_alternating_stride():
    _, shapes = generator_shapes("paper/ctt")
    assert [shape[:3] for shape in shapes[:8]] == [
        (3, stride, width) for width in (64, 128, 256, 512) for stride in (1, 2)
    ]
    assert shapes[-1] == (3, 1, 1, 128, 128)


def first_pass(trainer):
    trainer.prepare()
    return Pass(trainer.networks, trainer.sampler.batch(0))


def test_constancy_is_zero_for_a_copy_and_leaves_running_statistics(glyph_folder):
    bench = Workbench("zi2zi", target=glyph_folder, settings=TINY)
    p = bench.make_pass()
    assert p.output
    before = [buffer.clone() for buffer in p.generator.buffers()]
    assert Constancy().generator_term(p) > 0
    torch.testing.assert_close(list(p.generator.buffers()), before, rtol=0, atol=0)
    assert Constancy().generator_term(bench.make_pass(fake=p.given)) == 0


def test_pixel_cross_entropy_of_an_undecided_image_is_log_2(glyph_folder):
    bench = Workbench("ctt", target=glyph_folder, settings=TINY)
    p = bench.make_pass(extras={"logits": torch.zeros(2, 1, 32, 32)})
    assert PixelCrossEntropy().generator_term(p) == pytest.approx(np.log(2))


def test_the_category_loss_asks_for_the_targets_style(fonts):
    bench = Workbench("zi2zi", target=fonts, settings=TINY | FEW | {"training.batch_size": 8})
    styles = bench.make_pass().target.style
    assert set(styles.tolist()) == {0, 1}
    sure = 50.0 * torch.nn.functional.one_hot(styles)
    p = bench.make_pass(on_real={"category": sure}, on_fake={"category": 50 - sure})
    assert StyleCategory().generator_term(p) == pytest.approx(50)
    assert StyleCategory().discriminator_term(p.detached()) == pytest.approx(25)


def test_zi2zi_learns_a_folder_of_fonts_as_styles(fonts, tmp_path):
    assert load_recipe("zi2zi", target=fonts).target.options.charset == "gb2312-1"
    run = glyphforge.run("zi2zi", target=fonts, out=tmp_path, settings=TINY | FEW)
    model = glyphforge.load_model(run.folder)
    assert model.context.styles == ("kai", "黑体")
    with torch.no_grad():  # a few steps leave the styles' images within a grey of each other
        model.generator.generator.styles.weight *= 1000
    kai, sans = (next(model.draw("永", style=style)).ink for style in model.context.styles)
    assert not np.array_equal(kai, sans)
    training_data = load_training_data(load_recipe("zi2zi", target=fonts, settings=TINY | FEW))
    assert not set(training_data.held_out) & set(training_data.target.texts)
    evidence = gather_evidence(model, training_data)
    wanted = {(text, style) for text in training_data.held_out for style in model.context.styles}
    for images in evidence.rows().values():
        assert set(zip(images.texts, images.styles, strict=True)) == wanted
    assert glyphforge.evaluate(run.folder).metrics == run.metrics


def test_each_image_is_held_against_the_truth_in_its_own_style(fonts):
    settings = FEW | {"data.size": 32, "data.source.path": "bundled:noto-sans-tc"}
    references = choose_references(
        load_training_data(load_recipe("zi2zi", target=fonts, settings=settings))
    )
    real = references.real
    swapped = real.select(range(len(real)))
    swapped.styles = [{"kai": "黑体", "黑体": "kai"}[style] for style in real.styles]
    evidence = references.evidence(swapped, 0, torch.device("cpu"))
    assert L1().score(real, evidence) == 0
    assert L1().score(swapped, evidence) > 0.05
    kai, as_sans = real.by_style()["kai"], swapped.by_style()["黑体"]
    assert Style(by_style=True).score(kai, evidence) == 1
    assert Style(by_style=True).score(as_sans, evidence) == 0


@pytest.mark.parametrize("metric", [L1(), Style(by_style=True)])
def test_images_that_name_no_font_are_not_judged_against_several(fonts, metric):
    references = choose_references(
        load_training_data(load_recipe("zi2zi", target=fonts, settings=FEW))
    )
    unnamed = evolve(references.real, styles=[None] * len(references.real))
    with pytest.raises(NotJudged, match="kai"):
        metric.score(unnamed, references.evidence(unnamed, 0, torch.device("cpu")))


def test_a_style_with_only_held_out_characters_is_left_out_of_scoring(tmp_path):
    folder = write_folder(tmp_path / "glyphs", HANZI[:6], name="{index}.png")
    rows = [f"{at}.png\t{HANZI[at]}\t{writer}" for at, writer in enumerate("aabbbc")]
    (folder / "labels.tsv").write_text("\n".join(["file\ttext\twriter", *rows]), encoding="utf-8")
    held_out = {"data.held_out": 0.0, "data.held_out_texts": list(HANZI[4:6])}
    run = glyphforge.run("zi2zi", target=folder, out=tmp_path / "run", settings=TINY | held_out)
    assert glyphforge.evaluate(run.folder).texts == 1


def test_ctt_follows_the_style_too(fonts):
    trainer = tiny_trainer(fonts, FEW, "ctt")
    trainer.step()
    p = first_pass(trainer)
    kai, sans = (p.generate(p.given, evolve(p.wanted, style=torch.full((2,), s))) for s in (0, 1))
    assert not kai.image.equal(sans.image)


def test_the_fonts_dataset_keeps_its_contract_and_names_its_problems(fonts, tmp_path):
    check_component(FontsDataset(path=str(fonts)), target=fonts, settings=TINY | FEW)
    with pytest.raises(GlyphforgeError, match="not a folder with TTF"):
        FontsDataset(path=str(tmp_path)).build()
    for suffix in ("ttf", "otf"):
        shutil.copyfile(fonts / "kai.TTF", tmp_path / f"kai.{suffix}")
    with pytest.raises(GlyphforgeError, match="would both be the style kai"):
        FontsDataset(path=str(tmp_path)).build()


def test_the_discriminator_of_zi2zi_sees_the_pair():
    recipe = load_recipe("zi2zi")
    critic = Networks(recipe, recipe.context(), {}).critics["forward"]["main"]
    assert critic.trunk[0].in_channels == 2

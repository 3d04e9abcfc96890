"""The components against the paper, and the training step against its description."""

from collections import Counter

import pytest
import torch
from glyphforge_builtin.losses.adversarial import Adversarial
from glyphforge_builtin.losses.stroke import code_distance
from layer_shapes import conv_shapes
from tiny import HANZI, RESNET, tiny_run, tiny_trainer, write_folder

import glyphforge
from glyphforge import Inputs, Pass, load_recipe
from glyphforge.model.networks import Networks


@torch.no_grad()
def test_the_paper_recipe_has_the_layers_of_tables_3_and_4():
    recipe = load_recipe("paper/strokegan")
    networks = Networks(recipe, recipe.context(), {})
    image = torch.zeros(2, 3, 128, 128)
    generator, critic = networks.generator.generator, networks.critics["forward"]["main"]
    inputs = Inputs(image=image, code=None, style=torch.zeros(2), noise=torch.zeros(2, 32))
    assert conv_shapes(generator, lambda: generator(inputs)) == [
        (7, 1, 64, 128, 128),
        (3, 2, 128, 64, 64),
        (3, 2, 256, 32, 32),
        *[(3, 1, 256, 32, 32)] * 18,
        (3, 2, 128, 64, 64),
        (3, 2, 64, 128, 128),
        (7, 1, 3, 128, 128),
    ]
    assert conv_shapes(critic.trunk, lambda: critic.trunk(image)) == [
        (4, 2, 64 << layer, 64 >> layer, 64 >> layer) for layer in range(6)
    ]
    features = critic.trunk(image)
    assert critic.heads["score"](features, None).shape == (2, 1, 1, 1)
    assert critic.heads["strokes"](features, None).shape == (2, 32)
    assert {name: loss.options.weight for name, loss in recipe.losses.items()} == {
        "adversarial": 1,
        "cycle": 10,
        "stroke": 0.18,
    }


def test_stroke_codes_follow_figure_2():
    ten, forever, unknown = glyphforge.encode("stroke32", "十 永A")
    assert ten.code == [1, 0, 1] + [0] * 29
    assert [bit for bit, on in enumerate(forever.code) if on] == [4, 5, 6, 8, 10]
    assert (unknown.code, unknown.reason) == (None, "it has no stroke data")


def test_equation_3_leaves_out_rows_without_a_code():
    predicted = torch.tensor([[3.0, 4.0], [0.0, 0.0], [9.0, 9.0]], requires_grad=True)
    distance = code_distance(predicted, torch.zeros(3, 2), torch.tensor([True, True, False]))
    distance.backward()
    assert distance.item() == pytest.approx(5 / 3)
    assert predicted.grad.flatten().tolist() == pytest.approx([3 / 15, 4 / 15, 0, 0, 0, 0])


def test_the_stroke_loss_alone_gives_the_generator_a_gradient(glyph_folder):
    trainer = tiny_trainer(glyph_folder, RESNET)
    p = Pass(trainer.networks, trainer.sampler.batch(0))
    weights = list(trainer.networks.generator.parameters())
    gradients = torch.autograd.grad(trainer.objective.losses["stroke"].generator_term(p), weights)
    assert all(gradient.abs().sum() > 0 for gradient in gradients)


def test_the_stroke_head_learns_from_real_glyphs_only(glyph_folder):
    trainer = tiny_trainer(glyph_folder)
    p = Pass(trainer.networks, trainer.sampler.batch(0))
    term = trainer.objective.losses["stroke"].discriminator_term(p)
    weights = list(trainer.networks.generator.parameters())
    assert set(torch.autograd.grad(term, weights, allow_unused=True)) == {None}


@pytest.mark.parametrize(
    ("form", "generator", "discriminator"),
    [
        ("least-squares", 2.25, 0.625),
        ("logistic", 0.97408, 0.60101),
        ("hinge", 0.5, 0.5),
        ("wasserstein", 0.5, -2.5),
    ],
)
def test_adversarial_forms(form, generator, discriminator):
    class Scores:
        def on_real(self, head):
            return torch.tensor([2.0])

        def on_fake(self, head):
            return torch.tensor([-0.5])

    loss = Adversarial(form=form)
    assert loss.generator_term(Scores()).item() == pytest.approx(generator, abs=1e-5)
    assert loss.discriminator_term(Scores()).item() == pytest.approx(discriminator, abs=1e-5)


def test_losses_share_forward_passes(glyph_folder):
    trainer, rows = tiny_trainer(glyph_folder, {"losses.cycle.every": 1}), Counter()
    networks = trainer.networks
    for way in networks.directions:
        for kind, module in [
            ("G", networks.generator_for(way)),
            ("D", networks.critics[way]["main"].trunk),
        ]:
            module.register_forward_hook(
                lambda m, given, _, k=kind: rows.update(
                    {k: len(getattr(given[0], "image", given[0]))}
                )
            )
    trainer.step()
    assert rows == {"G": 4 * 2, "D": 6 * 2}


@pytest.mark.parametrize(
    "settings",
    [
        {"generator.reverse": "shared", "generator.norm": "batch", "data.channels": 3},
        {"generator.encoder": "strokes", "losses.identity": {"use": "identity"}},
        {
            "data.paired": 1.0,
            "discriminators.main.sees_source": True,
            "losses.l1": {"use": "pixel"},
        },
        {"training.critic_steps": 3, "losses.gp": {"use": "gradient-penalty"}},
    ],
)
def test_variants_train_every_weight(glyph_folder, settings):
    trainer = tiny_trainer(glyph_folder, RESNET | settings)
    before = {name: p.detach().clone() for name, p in trainer.networks.named_parameters()}
    for _ in range(3):
        assert all(term.isfinite() for term in trainer.step().values())
    after = dict(trainer.networks.named_parameters())
    assert [name for name in before if torch.equal(before[name], after[name])] == []


def test_paired_rows_show_one_text_and_the_rest_do_not(glyph_folder):
    sampler = tiny_trainer(glyph_folder, {"data.paired": 0.25, "training.batch_size": 64}).sampler
    sampler.draw(0)
    batch = sampler.batch(0)
    same = batch.source.text == batch.target.text
    assert batch.paired == 16
    assert same[:16].all()
    assert same[16:].float().mean() < 0.3


def test_unlabelled_images_train_unless_a_loss_needs_text(tmp_path):
    folder = write_folder(tmp_path / "trainB", HANZI, name="scan {index} b.png")
    with pytest.raises(
        glyphforge.GlyphforgeError, match=r"no text labels, which losses\.stroke needs"
    ):
        tiny_trainer(folder)
    settings = {"losses.stroke.weight": 0, "data.source": {"use": "folder", "path": str(folder)}}
    run = tiny_run(tmp_path / "run", folder, settings)
    assert (run.folder / "report.html").read_text(encoding="utf-8").count('class="generated"') == 24

"""Losses one step beyond the bundled recipes: with weights, state and intervals."""

import base64
import json
import math
import re

import pytest
import torch
from attrs import evolve, field, frozen
from glyphforge_builtin.augmentations import DiffAugment
from glyphforge_builtin.losses.adversarial import R1
from glyphforge_builtin.losses.patch_nce import info_nce
from glyphforge_builtin.losses.stroke import StrokeL2
from safetensors.torch import load_file
from tiny import RESNET, TINY, tiny_run, tiny_trainer
from torch import nn

import glyphforge
from glyphforge import Context, GlyphforgeError, Loss
from glyphforge.testing import Workbench, check_component

STEPS = []


@frozen(kw_only=True)
class Learned(Loss):
    _net: nn.Module | None = field(default=None, eq=False)
    _fixed: nn.Module | None = field(default=None, eq=False)

    def build(self, context, training, device):
        net = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2))
        return evolve(self, net=net, fixed=nn.Conv2d(2, 1, 1).eval())

    def generator_term(self, p):
        return (self._fixed(self._net(p.fake)) - 1).square().mean()


@frozen(kw_only=True)
class Projected(Loss):
    _scale: nn.Parameter | None = field(default=None, eq=False)

    def build(self, context, training, device):
        shape = context.discriminator_feature_shapes["score"]
        return evolve(self, scale=nn.Parameter(torch.ones(shape)))

    def discriminator_term(self, p):
        return (self._scale * p.discriminator_features("score", p.real)).square().mean()


@frozen(kw_only=True)
class Mean(Loss):
    def generator_term(self, p):
        STEPS.append(p.step)
        return p.fake.mean()


@frozen(kw_only=True)
class Counting(Loss):
    _calls: list = field(factory=list, eq=False)

    def generator_term(self, p):
        self._calls.append(1)
        return p.fake.mean()


@frozen(kw_only=True)
class Misfit(Loss):
    def generator_term(self, p):
        return (p.on_fake("score") - p.on_fake("strokes")).mean()


def use(cls, **options):
    return {"use": f"{__name__}:{cls.__name__}", **options}


LAZY = {"losses.r1": {"use": "r1", "every": 3}}
AUGMENTED = {"discriminators.main.augmentations.diff": {"use": "diffaugment"}}
CUT = {"losses.contrast": {"use": "patch-nce", "patches": 8, "width": 4}, "generator.blocks": 1}


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("strokegan", {"losses.a": use(Learned), "losses.b": use(Projected, every=2)}),
        ("strokegan", LAZY | AUGMENTED),
        ("cut", CUT),
    ],
    ids=["own weights", "r1 and diffaugment", "cut"],
)
def test_a_continued_run_ends_bit_identical(glyph_folder, tmp_path, recipe, settings):
    # At a constant rate, a short run is the start of a longer one.
    settings = TINY | settings | {"training.decay_from": 1.0, "metrics": {}}
    for out, stops in [("whole", [7]), ("broken", [4, 7])]:
        for steps in stops:
            glyphforge.run(
                recipe, target=glyph_folder, out=tmp_path / out, steps=steps, settings=settings
            )
    for name in ("checkpoint.safetensors", "metrics.jsonl"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "broken" / name).read_bytes()


def test_a_losss_own_weights_train_and_a_fixed_network_does_not(glyph_folder):
    trainer = tiny_trainer(glyph_folder, {"losses.a": use(Learned), "losses.b": use(Projected)})
    before = {name: t.clone() for name, t in trainer.state().items() if name.startswith("losses.")}
    trainer.step()
    changed = {name for name, tensor in before.items() if not tensor.equal(trainer.state()[name])}
    assert changed >= {"losses.a.own_net.0.weight", "losses.a.own_net.1.running_mean"}
    assert "losses.b.own_scale" in changed
    assert "discriminator_optimizer.losses.b.own_scale.step" in trainer.state()
    assert not [name for name in trainer.state() if "fixed" in name]


def test_every_skips_steps_and_multiplies_the_weight(glyph_folder):
    def first_moment(**options):
        trainer = tiny_trainer(
            glyph_folder, {"losses": {"mean": use(Mean, **options)}, "generator.reverse": "none"}
        )
        trainer.steps_done = 2
        trainer.step()
        return trainer.state()["generator_optimizer.writer.generator.texture.output.bias.exp_avg"]

    assert first_moment(every=3).equal(first_moment(weight=3.0))
    assert first_moment(every=3).any()
    assert not first_moment(every=2).any()


def test_a_lazy_loss_sees_the_step_and_gets_a_curve(glyph_folder, tmp_path):
    STEPS.clear()
    settings = {"losses.mean": use(Mean, every=3), "training.log_every": 5, "training.steps": 10}
    tiny_run(tmp_path / "lazy", glyph_folder, settings)
    assert sorted(set(STEPS)) == [3, 6, 9]
    lines = map(json.loads, (tmp_path / "lazy" / "metrics.jsonl").read_text().splitlines())
    assert [line["step"] for line in lines if "generator/mean" in line] == [3, 9]
    page = (tmp_path / "lazy" / "report.html").read_text(encoding="utf-8")
    assert b"generator/mean" in base64.b64decode(re.search(r'svg\+xml;base64,([^"]+)', page)[1])


def test_a_reverse_generators_buffers_follow_its_own_task(glyph_folder, tmp_path):
    run = tiny_run(tmp_path, glyph_folder, RESNET | {"generator.norm": "batch"}).folder
    state = load_file(run / "checkpoint.safetensors")
    means = [t for name, t in state.items() if "reverse_writer" in name and "running_mean" in name]
    assert means
    assert all(mean.any() for mean in means)


def test_a_loss_on_the_wrong_kind_of_head_is_refused_early(glyph_folder):
    with pytest.raises(
        GlyphforgeError, match=r"losses\.stroke\.head must name a head that gives a code"
    ):
        glyphforge.load_recipe("strokegan", settings={"losses.stroke.head": "score"})
    with pytest.raises(GlyphforgeError, match=r"losses\.m failed in Misfit\.generator_term"):
        tiny_trainer(glyph_folder, {"losses.m": use(Misfit)}).step()
    with pytest.raises(GlyphforgeError, match="feature maps, which the warp generator lacks"):
        glyphforge.load_recipe("strokegan", settings={"losses.n": {"use": "patch-nce"}})


@pytest.mark.parametrize(
    ("loss", "fault"),
    [
        (Counting(), "state that a checkpoint would lose"),
        (Misfit(), "failed in"),
        (StrokeL2(head="score"), "gives a code"),
    ],
)
def test_the_check_catches_a_faulty_loss(glyph_folder, loss, fault):
    with pytest.raises(AssertionError, match=fault):
        check_component(loss, target=glyph_folder, settings=TINY)


@pytest.mark.parametrize("loss", [Learned(), Projected(every=4), Mean()])
def test_the_check_passes_a_sound_loss(glyph_folder, loss):
    assert check_component(loss, target=glyph_folder, settings=TINY) is None


def test_r1_is_half_the_squared_gradient_by_finite_differences(glyph_folder):
    small = {"data.size": 16, "discriminators.main.norm": "none"}
    bench = Workbench(target=glyph_folder, settings=TINY | small)
    image = torch.rand(1, 1, 16, 16, generator=torch.Generator().manual_seed(0))
    p, steps = bench.make_pass(real=image).detached(), 1e-3 * torch.eye(256).reshape(256, 1, 16, 16)
    slopes = (p.judge("score", image + steps) - p.judge("score", image - steps)).mean(
        (1, 2, 3)
    ) / 2e-3
    assert R1().discriminator_term(p).item() == pytest.approx(
        slopes.square().sum().item() / 2, rel=0.03
    )


def test_info_nce_has_its_known_values():
    same, apart = torch.ones(2, 5, 1), torch.eye(5).expand(2, 5, 5)
    assert info_nce(same, same, 0.07) == pytest.approx(math.log(5))
    assert info_nce(apart, apart, 0.5) == pytest.approx(math.log(1 + 4 * math.exp(-2)))


def test_diffaugment_shifts_and_never_mirrors():
    torch.manual_seed(0)
    image = torch.full((200, 1, 32, 48), -1.0)
    image[:, :, 12:16, 20:26] = torch.arange(24.0).reshape(4, 6) / 24
    shifted = DiffAugment(colour=0, cutout=0).build(Context(size=32, width=48))(image)
    corners = set()
    for each in shifted[:, 0]:
        top, left = (each > -0.5).nonzero()[0].tolist()
        torch.testing.assert_close(each[top : top + 4, left : left + 6], image[0, 0, 12:16, 20:26])
        corners.add((top - 12, left - 20))
    assert {y for y, _ in corners} == {x for _, x in corners} == set(range(-4, 5))


def test_an_augmentation_reaches_the_discriminator_alone(glyph_folder):
    plain, augmented = (
        Workbench(target=glyph_folder, settings=TINY | more).make_pass() for more in ({}, AUGMENTED)
    )
    assert plain.real.equal(augmented.real)
    assert plain.fake.equal(augmented.fake)
    assert not plain.on_real("score").equal(augmented.on_real("score"))
    assert not plain.on_fake("score").equal(augmented.on_fake("score"))

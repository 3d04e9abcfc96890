"""Third-party datasets, encoders, heads and formats, one step beyond the bundled recipes."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from attrs import frozen
from glyphforge_builtin.datasets.folder import FolderDataset
from tiny import HANZI, TINY, drawn, tiny_run
from torch import nn

import glyphforge
from glyphforge import Frame, GlyphforgeError, Images
from glyphforge.reading.datasets import stored_images
from glyphforge.reading.datasets.image_folder import FolderImages
from glyphforge.testing import check_component


class Arrays(glyphforge.ImageSource):
    def __init__(self, path):
        self.path = path

    def load(self, frame, texts=()):
        images = Images()
        for text, ink in np.load(self.path).items():
            images.add(ink, text)
        return images


@frozen(kw_only=True)
class Npz(glyphforge.Dataset):
    path: Path

    def build(self):
        return Arrays(self.path)


@frozen(kw_only=True)
class ClaimingNpz(Npz):
    @classmethod
    def accepts(cls, path, unit):
        return path.suffix == ".npz"


def use(cls, **options):
    return {"use": f"{__name__}:{cls.__name__}", **options}


def archive(file, shift=0, font="bundled:kai"):
    inks = drawn(HANZI, Frame("character", 32), font).inks
    np.savez(file, **{c: np.roll(ink, shift, axis=1) for c, ink in zip(HANZI, inks, strict=True)})
    return file


@pytest.fixture
def register():
    def add(kind, name, cls):
        component = glyphforge.Component(kind=kind, name=name, target=f"{__name__}:{cls.__name__}")
        installed = glyphforge.plugins().installed
        installed.append(type(installed[0])(component, "acme", "1"))

    yield add
    glyphforge.plugins.cache_clear()


@pytest.mark.parametrize("cls", [Npz, ClaimingNpz])
def test_a_recipes_own_dataset_keeps_a_path_of_its_kind(tmp_path, glyph_folder, cls):
    recipe = glyphforge.init("strokegan", tmp_path)
    own = f'target = {{ use = "{use(cls)["use"]}", path = "a.npz" }} #'
    recipe.write_text(recipe.read_text().replace("target = {", own))
    chosen = glyphforge.load_recipe(recipe, target=archive(tmp_path / "b.npz")).target
    assert chosen.options == cls(path=tmp_path / "b.npz")
    assert glyphforge.load_recipe(recipe, target="bundled:kai").target.use == "font"
    assert glyphforge.load_recipe(recipe, target=glyph_folder).target.use == "folder"


def test_an_installed_dataset_claims_its_paths_in_any_recipe(tmp_path, register):
    file = archive(tmp_path / "b.npz")
    with pytest.raises(GlyphforgeError, match="No installed dataset reads"):
        glyphforge.load_recipe("strokegan", target=file)
    register("dataset", "npz", ClaimingNpz)
    assert glyphforge.inspect(file, size=32).images == len(HANZI)
    run = tiny_run(tmp_path / "run", file).folder
    page = (run / "report.html").read_text(encoding="utf-8")
    assert "Target: the dataset Arrays" in page
    assert str(tmp_path) not in page
    assert glyphforge.evaluate(run).step == 4


def test_a_path_option_passes_the_check(tmp_path, glyph_folder, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = Npz(path=archive(Path("a.npz")))
    assert check_component(dataset, target=glyph_folder, settings=TINY) is None


def test_a_source_that_ignores_its_placement_is_aligned(tmp_path, glyph_folder):
    source = use(Npz, path=str(archive(tmp_path / "a.npz", shift=2)))
    run = tiny_run(tmp_path / "run", glyph_folder, {"data.source": source}).folder
    model = glyphforge.load_model(run, allow_import=[__name__])

    def centre(inks):
        return np.average(np.arange(32), weights=np.sum(inks, axis=(0, 1)))

    given = [each.source for each in model.draw(HANZI)]
    assert centre(given) == pytest.approx(
        centre(drawn(HANZI, Frame("character", 32)).inks), abs=0.3
    )
    assert glyphforge.evaluate(run, allow_import=[__name__]).step == 4


class Faded(FolderImages):
    def read(self, entry):
        return np.minimum(super().read(entry), self.darkest)


@frozen(kw_only=True)
class FadedFolder(FolderDataset):
    darkest: int = 255

    def build(self):
        images = Faded(Path(self.path), None)
        images.darkest = self.darkest
        return images


def test_a_subclass_never_gets_another_settings_pixels(glyph_folder, monkeypatch):
    monkeypatch.setattr(stored_images, "FEWEST_CACHED", 1)
    for darkest in (255, 200):
        images = (
            FadedFolder(path=str(glyph_folder), darkest=darkest)
            .build()
            .load(Frame("character", 32))
        )
        assert np.max(images.inks) == darkest


class Flat(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 2)

    def forward(self, tokens, noise):
        return self.layer(tokens.float() / 16)


@frozen(kw_only=True)
class ThreeTokens(glyphforge.Encoder):
    def tokenize(self, text, context):
        return list(text.encode()[:3])

    def build(self, context):
        return Flat()


def test_an_encoder_may_have_a_fixed_token_count(tmp_path, glyph_folder):
    check_component(ThreeTokens(), texts=["永", "和"])
    settings = {"encoders.strokes": use(ThreeTokens), "generator.encoder": "strokes"}
    run = tiny_run(tmp_path, glyph_folder, settings).folder
    assert next(glyphforge.load_model(run, allow_import=[__name__]).draw("永")).ink.any()


class Pooled(nn.Module):
    def __init__(self, channels, claims):
        super().__init__()
        self.layer = nn.Linear(channels, 1)
        self.linear = claims or self.layer

    def forward(self, features, rows):
        return self.layer(torch.relu(features).mean(dim=(2, 3)))


@frozen(kw_only=True)
class Bent(glyphforge.Head):
    claims: bool = False

    def build(self, context):
        return Pooled(context.feature_shape[0], self.claims)


def test_only_a_false_claim_of_linearity_is_refused(tmp_path, glyph_folder):
    check_component(Bent(), target=glyph_folder, settings=TINY)
    with pytest.raises(AssertionError, match="claims to be linear"):
        check_component(Bent(claims=True), target=glyph_folder, settings=TINY)
    settings = {
        "discriminators.main.heads.score": use(Bent, claims=True),
        "losses.penalty": {"use": "gradient-penalty"},
    }
    with pytest.raises(GlyphforgeError, match="claims to be linear"):
        tiny_run(tmp_path, glyph_folder, settings)


@frozen(kw_only=True)
class Unsavable(glyphforge.Loss):
    seen: bytes = b"x"


def test_an_option_that_cannot_be_saved_is_refused_before_training():
    with pytest.raises(GlyphforgeError, match=r"losses\.odd\.seen has a type"):
        glyphforge.load_recipe("strokegan", settings={"losses.odd": use(Unsavable)})
    with pytest.raises(AssertionError, match="seen has a type"):
        check_component(Unsavable())


@frozen(kw_only=True)
class Index(glyphforge.Format):
    def list_files(self, rows):
        yield "index.json", [json.dumps({row["file_name"]: row["text"] for row in rows})]


def test_a_plugin_adds_an_output_format(glyph_run, tmp_path, register, cli):
    register("format", "index", Index)
    assert check_component(Index()) is None
    assert (
        cli("generate", glyph_run, "--text", "永和", "--format", "index", "--out", tmp_path)[0] == 0
    )
    index = json.loads((tmp_path / "index.json").read_bytes())
    assert index == {"0000000.png": "永", "0000001.png": "和"}


def test_an_edit_to_a_plugins_helper_module_is_noticed(tmp_path, glyph_folder, monkeypatch):
    (package := tmp_path / "helped").mkdir()
    (package / "__init__.py").touch()
    (package / "maths.py").write_text("FACTOR = 1")
    (package / "loss.py").write_text(
        "import attrs, glyphforge\n"
        "@attrs.frozen(kw_only=True)\n"
        "class Own(glyphforge.Loss):\n"
        "    def generator_term(self, p):\n"
        "        from . import maths\n"
        "        return maths.FACTOR * p.fake.mean()\n"
    )
    monkeypatch.chdir(tmp_path)
    settings = {"losses.own": {"use": "helped.loss:Own"}}
    try:
        tiny_run("run", glyph_folder, settings)
        assert tiny_run("run", glyph_folder, settings, steps=5).steps == 5
        (package / "maths.py").write_text("FACTOR = 2")
        with pytest.raises(GlyphforgeError, match=r"the code of the module helped\.maths has"):
            tiny_run("run", glyph_folder, settings, steps=6)
    finally:
        for name in [name for name in sys.modules if name.startswith("helped")]:
            del sys.modules[name]

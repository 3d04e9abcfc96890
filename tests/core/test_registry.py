import ast
import json
from pathlib import Path

import pytest

import glyphforge
from glyphforge import GlyphforgeError

PLUGIN = """
import glyphforge

@glyphforge.hookimpl
def glyphforge_components():
    return [glyphforge.Component(kind="encoder", name={name!r}, target="{module}_code:Parity")]
"""
CODE = """
import attrs, glyphforge, torch

class Bits(torch.nn.Module):
    def forward(self, tokens, noise):
        return tokens.float()

@attrs.frozen
class Parity(glyphforge.Encoder):
    base: int = 2
    "What to divide by."

    def tokenize(self, text, context):
        return [ord(text) % self.base]

    def build(self, context):
        return Bits()
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay a distribution out as pip does."""

    def make(module, name="parity", source=None):
        info = tmp_path / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[glyphforge]\nplugin = {module}\n")
        (tmp_path / f"{module}.py").write_text(source or PLUGIN.format(name=name, module=module))
        (tmp_path / f"{module}_code.py").write_text(CODE)
        monkeypatch.syspath_prepend(tmp_path)
        glyphforge.plugins.cache_clear()

    yield make
    glyphforge.plugins.cache_clear()


def test_an_entry_point_adds_an_encoder(install, cli):
    install("acme")
    assert [each.code for each in glyphforge.encode("parity", "ab")] == [[1], [0]]
    (described,) = json.loads(cli("plugins", "parity", "--json")[1])
    assert described["distribution"] == "acme"
    assert [(o["name"], o["default"], o["help"]) for o in described["options"]] == [
        ("base", 2, "What to divide by.")
    ]


def test_a_clash_names_both_distributions(install):
    install("rival", name="stroke32")
    with pytest.raises(GlyphforgeError, match="both glyphforge and rival"):
        glyphforge.encode("stroke32", "十")


@pytest.mark.parametrize(
    ("module", "source"), [("raises", "raise RuntimeError('boom')"), ("hookless", "x = 1")]
)
def test_a_broken_plugin_is_reported_and_the_rest_work(install, cli, module, source):
    install(module, source=source)
    status, out, err = cli("plugins")
    assert status == 0
    assert "stroke32" in out
    assert f"{module} is broken" in err


COMMANDS = """
import glyphforge

@glyphforge.hookimpl
def glyphforge_commands(app):
    @app.command({name!r})
    def count(text: str):
        "Count characters."
        if not text:
            raise glyphforge.GlyphforgeError("There is no text.")
        print(len(text))
    {then}
"""


def test_a_plugin_adds_a_command(install, cli):
    install("counter", source=COMMANDS.format(name="count", then=""))
    assert cli("count", "永和") == (0, "2\n", "")
    assert cli("count", "") == (1, "", "Error: There is no text.\n")
    assert "Count characters." in cli("--help")[1]
    assert not glyphforge.plugins().broken


@pytest.mark.parametrize(
    ("name", "then", "reason"), [("encode", "", "exists already"), ("count", "1 / 0", "division")]
)
def test_a_faulty_command_hook_changes_no_command(install, cli, name, then, reason):
    install(f"faulty_{name}", source=COMMANDS.format(name=name, then=then))
    assert cli("encode", "stroke32", "一")[1].startswith("一\t1 0")
    assert cli("count", "x")[0] == 2
    assert reason in cli("plugins")[2]


def test_every_builtin_loads_as_its_kind():
    for entry in glyphforge.plugins().installed:
        assert issubclass(entry.component.load(), getattr(glyphforge, entry.component.kind.title()))


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["run", "--help"]])
def test_help_and_listing_import_no_torch(spawn, arguments):
    process = spawn(*arguments, python=("-X", "importtime", "-m", "glyphforge"))
    imported = {line.rpartition("|")[2].strip() for line in process.communicate()[1].splitlines()}
    assert process.returncode == 0
    assert "typer" in imported
    assert "torch" not in imported


def test_the_core_names_no_component():
    names = {entry.component.name for entry in glyphforge.plugins().installed if entry.is_built_in}
    names -= {"text", "pairs"}  # these are also needs
    for file in Path(glyphforge.__file__).with_name("core").rglob("*.py"):
        nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        words = {node.value for node in nodes if isinstance(node, ast.Constant)}
        assert not words & names, file

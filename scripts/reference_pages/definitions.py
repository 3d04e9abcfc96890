"""Reading names from the source without importing it, so that every Python gives the same page."""

import ast
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import resolve_name
from itertools import zip_longest
from pathlib import Path

from attrs import field, frozen

ROOT = Path(__file__).parents[2]


@frozen
class Definition:
    """A class, a function or a value, at the top of a module or in a class."""

    module: str
    name: str
    node: ast.ClassDef | ast.FunctionDef | ast.Assign | ast.AnnAssign = field(eq=False)
    meaning: str = field(eq=False)


@cache
def _tree(module: str) -> ast.Module:
    stem = ROOT.joinpath(*module.split("."))
    files = stem / "__init__.pyi", stem / "__init__.py", stem.with_suffix(".py")
    return ast.parse(next(file for file in files if file.exists()).read_text(encoding="utf-8"))


def _string_under(node: ast.stmt | None) -> str:
    match node:
        case ast.Expr(ast.Constant(str(text))):
            return "\n".join(line.strip() for line in text.strip().splitlines())
    return ""


def _defined_in(module: str, body: Sequence[ast.stmt]) -> Iterator[Definition]:
    for node, following in zip_longest(body, body[1:]):
        match node:
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                yield Definition(module, name, node, ast.get_docstring(node) or "")
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                yield Definition(module, name, node, _string_under(following))


@cache
def _imports(module: str) -> dict[str, tuple[str, str]]:
    """By local name, the module of glyphforge that it comes from and its name there."""
    found: dict[str, tuple[str, str]] = {}
    for node in ast.walk(_tree(module)):
        if isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module)
            if origin.partition(".")[0] == "glyphforge":
                found |= {each.asname or each.name: (origin, each.name) for each in node.names}
    return found


@cache
def find(module: str, name: str) -> Definition | None:
    """Where a name that this module uses is defined. None if that is outside glyphforge."""
    own = (each for each in _defined_in(module, _tree(module).body) if each.name == name)
    imported = _imports(module).get(name)
    return next(own, None) or (find(*imported) if imported else None)


def module_meaning(module: str) -> str:
    return ast.get_docstring(_tree(module)) or ""


def exported(module: str) -> list[str]:
    """The module's `__all__`, or all that its stub imports."""
    if (listed := find(module, "__all__")) and isinstance(listed.node, ast.Assign):
        return list(ast.literal_eval(listed.node.value))
    return list(_imports(module))


def named_in(module: str, node: ast.AST) -> Iterator[Definition]:
    """The types of glyphforge that an annotation mentions, in quotes or not."""
    for part in ast.walk(node):
        match part:
            case ast.Name(name) | ast.Constant(str(name)) if found := find(module, name):
                if not isinstance(found.node, ast.FunctionDef):
                    yield found


def bases(cls: Definition) -> list[Definition]:
    assert isinstance(cls.node, ast.ClassDef)
    nodes = (base.value if isinstance(base, ast.Subscript) else base for base in cls.node.bases)
    return [found for node in nodes for found in named_in(cls.module, node)]


def members(cls: Definition) -> list[Definition]:
    """What the class itself defines."""
    assert isinstance(cls.node, ast.ClassDef)
    return list(_defined_in(cls.module, cls.node.body))

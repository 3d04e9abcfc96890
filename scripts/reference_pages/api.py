"""docs/reference/api.md: the public names, and the types that they take and give."""

import ast
import re
from collections.abc import Iterator
from functools import cache

from reference_pages.definitions import (
    Definition,
    bases,
    exported,
    find,
    members,
    module_meaning,
    named_in,
)
from reference_pages.markdown import NO_MEANING, table

INTRODUCTION = """# Python API

These are the public names. Anything else may move or change in any release.
[Training and generating](../guides/training.md) shows the main functions in use, and
[Writing a plugin](../guides/plugins.md) shows the classes. The [glossary](glossary.md) explains the
terms. `python scripts/build_reference.py` writes this page from the code."""

PACKAGES = (
    "glyphforge",
    "glyphforge.testing",
    "glyphforge.kernels",
    "glyphforge.reading.fonts",
    "glyphforge.reading.labels",
    "glyphforge.reading.scans",
)
"""All that these export is public."""
SELECTED = {
    "glyphforge.reading.datasets.stored_images": ["Scans", "frame_scan"],
    "glyphforge.reading.datasets.image_folder": ["FolderImages"],
    "glyphforge.text.items": ["normalize", "split_items"],
    "glyphforge.text.arabic": ["joining_forms", "ligatures"],
    "glyphforge.text.bidi": ["visual_order"],
    "glyphforge.text.charsets": ["charset", "charset_holding", "is_hanzi"],
    "glyphforge.text.languages": ["looks_urdu"],
    "glyphforge.text.strokes": ["STROKES", "stroke_names", "stroke_sequences"],
}
"""The names that plugins may use from modules that are otherwise internal."""
_NEVER_CONSTRUCTED = {"Model", "Pass"}
"""Users get these from glyphforge, so their constructors are internal."""
_MIXINS = {"Memo"}
"""Their members are shown as those of each subclass."""
_INTERNAL = {"Named", "TypeVar"}
_CONSTRUCTORS = ("__init__", "__new__")
_LINE_LENGTH = 100


@cache
def _public() -> dict[str, list[Definition]]:
    names = {package: exported(package) for package in PACKAGES} | SELECTED
    found = {module: [find(module, name) for name in each] for module, each in names.items()}
    assert all(all(each) for each in found.values()), f"a public name is not defined: {found}"
    return {module: sorted(filter(None, each), key=_order) for module, each in found.items()}


def _order(definition: Definition) -> tuple[bool, bool, str]:
    """Functions, then classes, then values."""
    node = definition.node
    is_value = isinstance(node, ast.Assign | ast.AnnAssign)
    return is_value, isinstance(node, ast.ClassDef), definition.name.lower()


def _decorators(node: ast.AST) -> set[str]:
    called = (getattr(each, "func", each) for each in getattr(node, "decorator_list", ()))
    return set(map(ast.unparse, called))


def _is_method(member: Definition) -> bool:
    is_property = _decorators(member.node) & {"property", "cached_property"}
    return isinstance(member.node, ast.FunctionDef) and not is_property


def _shown_members(cls: Definition) -> list[Definition]:
    """A type that is not exported may have internal methods, which are those with no docstring."""
    is_exported = any(cls in each for each in _public().values())
    inherited = {each.name for base in bases(cls) for each in _shown_members(base)}
    mixed_in = [each for base in bases(cls) if base.name in _MIXINS for each in members(base)]
    return [
        each
        for each in (*members(cls), *mixed_in)
        if not each.name.startswith(("_", "extra_repr"))
        and (each.meaning or each.name not in inherited)
        and (each.meaning or is_exported or not isinstance(each.node, ast.FunctionDef))
    ]


def _constructor(cls: Definition) -> Definition | None:
    found = (each for each in members(cls) if each.name in _CONSTRUCTORS)
    return None if cls.name in _NEVER_CONSTRUCTED else next(found, None)


def _types_in(definition: Definition) -> Iterator[Definition]:
    annotations: list[ast.expr | None] = []
    match node := definition.node:
        case ast.ClassDef():
            yield from (base for base in bases(definition) if base.name not in _MIXINS)
            for member in filter(None, (_constructor(definition), *_shown_members(definition))):
                yield from _types_in(member)
        case ast.FunctionDef():
            arguments = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
            annotations = [node.returns, *(each.annotation for each in arguments)]
        case ast.AnnAssign():
            annotations = [node.annotation]
        case ast.Assign(value=ast.Subscript() | ast.BinOp()):
            annotations = [node.value]
    for annotation in filter(None, annotations):
        yield from named_in(definition.module, annotation)


def _is_internal(definition: Definition) -> bool:
    maker = getattr(getattr(definition.node, "value", None), "func", None)
    return bool({definition.name, maker and ast.unparse(maker)} & _INTERNAL)


def _other_types() -> list[Definition]:
    seen = [each for group in _public().values() for each in group]
    public = len(seen)
    for definition in seen:  # it grows as types lead to further types
        for found in _types_in(definition):
            if found not in seen and not _is_internal(found):
                seen.append(found)
    return sorted(seen[public:], key=lambda each: each.name.lower())


def _code(node: ast.AST) -> str:
    code = ast.unparse(node)
    return code if '"' in code else code.replace("'", '"')


def _parameters(node: ast.FunctionDef) -> list[str]:
    def spelled(each: ast.arg, default: ast.expr | None = None, star: str = "") -> str:
        annotation = f": {_code(each.annotation)}" if each.annotation else ""
        return star + each.arg + annotation + (f" = {_code(default)}" if default else "")

    given = node.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    parts = [*map(spelled, positional, defaults)]
    if given.vararg or given.kwonlyargs:
        parts.append(spelled(given.vararg, star="*") if given.vararg else "*")
    parts += map(spelled, given.kwonlyargs, given.kw_defaults)
    parts += [spelled(given.kwarg, star="**")] if given.kwarg else []
    return [part for part in parts if part not in ("self", "cls")]


def _signature(name: str, node: ast.FunctionDef, wrapped: bool = False) -> str:
    returns = (
        f" -> {_code(node.returns)}" if node.returns and node.name not in _CONSTRUCTORS else ""
    )
    line = f"{name}({', '.join(_parameters(node))}){returns}"
    if wrapped and len(line) > _LINE_LENGTH:
        return "".join([f"{name}(\n", *(f"    {p},\n" for p in _parameters(node)), f"){returns}"])
    return line


def _default(value: ast.expr | None) -> str:
    match value:
        case ast.Call(ast.Name("field"), keywords=keywords):
            return _default(next((k.value for k in keywords if k.arg == "default"), None))
        case ast.Call(ast.Name("Factory"), [factory]):
            return f" = {_code(factory)}()"
    return f" = {_code(value)}" if value else ""


def _declaration(member: Definition) -> str:
    match node := member.node:
        case ast.FunctionDef() if _is_method(member):
            return _signature(member.name, node)
        case ast.FunctionDef(returns=ast.expr() as returns):
            return f"{member.name}: {_code(returns)}"
        case ast.AnnAssign():
            return f"{member.name}: {_code(node.annotation)}{_default(node.value)}"
    return _code(node)


def _row(member: Definition) -> tuple[str, str]:
    notes = {"abstractmethod": "**You define this.** ", "classmethod": "A class method. "}
    note = "".join(text for name, text in notes.items() if name in _decorators(member.node))
    return f"`{_declaration(member)}`", note + (member.meaning or NO_MEANING)


def _link(definition: Definition) -> str:
    """A class and a function may differ in case alone, so a heading also says which it is."""
    return f"[`{definition.name}`](#{definition.name.lower()}-{_sort_of(definition)})"


def _sort_of(definition: Definition) -> str:
    sorts: dict[type, str] = {ast.ClassDef: "class", ast.FunctionDef: "function"}
    return sorts.get(
        type(definition.node), "type" if re.match("[A-Z][a-z]", definition.name) else "value"
    )


def _block(code: str) -> str:
    return f"```text\n{code}\n```"


def section(definition: Definition) -> Iterator[str]:
    node, name = definition.node, definition.name
    yield f"### `{name}` {_sort_of(definition)}"
    if isinstance(node, ast.FunctionDef):
        yield _block(_signature(name, node, wrapped=True))
    elif not isinstance(node, ast.ClassDef):
        if len(declaration := _declaration(definition)) <= 2 * _LINE_LENGTH:
            yield _block(declaration)
    elif (made := _constructor(definition)) and isinstance(made.node, ast.FunctionDef):
        yield _block(_signature(name, made.node, wrapped=True))
    yield re.sub(r"(?<=\S)\n(?=\S)", " ", definition.meaning) or NO_MEANING
    if isinstance(node, ast.ClassDef):
        for base in (each for each in bases(definition) if each.name not in _MIXINS):
            yield f"It is a subclass of {_link(base)}."
        shown = _shown_members(definition)
        yield from table(("Attribute", "Meaning"), [_row(m) for m in shown if not _is_method(m)])
        yield from table(("Method", "Meaning"), [_row(m) for m in shown if _is_method(m)])


def paragraphs() -> Iterator[str]:
    yield INTRODUCTION
    groups = {f"`{module}`": each for module, each in _public().items()}
    groups["Other types"] = _other_types()
    yield from table(
        ("Import from", "Names"),
        [(title, ", ".join(map(_link, each))) for title, each in groups.items()],
    )
    for title, definitions in groups.items():
        yield f"## {title}"
        if title == "Other types":
            yield "The names above take or give these. You need not import them."
        elif meaning := module_meaning(title.strip("`")):
            yield meaning
        for definition in definitions:
            yield from section(definition)

"""A component's options, as `glyphforge plugins NAME` shows them."""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import attrs

from glyphforge.core.interfaces import EncoderName, HeadName
from glyphforge.core.recipe.parsing import describe_type, required_type
from glyphforge.core.recipe.schema import option_fields

_NAMES = {EncoderName: "an encoder's name", HeadName: "a head's name"}
_BOUNDS = {">=": "at least", ">": "above", "<=": "at most", "<": "below"}


@attrs.frozen
class Option:
    name: str
    type: str
    default: object
    required: bool
    help: str
    range: str
    """What its validators allow, such as "from 1 to 512". Empty if they say nothing of it."""

    @property
    def takes(self) -> str:
        return f"{self.type}, {self.range}" if self.range else self.type

    @property
    def shown_default(self) -> str:
        if self.default is None:
            return "required" if self.required else "unset"
        return json.dumps(self.default, ensure_ascii=False)


def _validators_in(validator: object) -> Iterator[object]:
    """attrs offers no public way to look inside `and_`, `optional` and `deep_iterable`."""
    yield validator
    wrapped = (getattr(validator, name, None) for name in ("validator", "member_validator"))
    for each in filter(None, (*getattr(validator, "_validators", ()), *wrapped)):
        yield from _validators_in(each)


def _range(validator: object) -> str:
    bounds = {}
    for each in _validators_in(validator):
        match getattr(each, "compare_op", None), getattr(each, "bound", None):
            case str(comparison), int(bound) | float(bound):
                bounds[comparison] = f"{bound:,}"
        if choices := getattr(each, "options", None):
            return "one of " + ", ".join(sorted(map(str, choices)))
    if bounds.keys() == {">=", "<="}:
        return f"from {bounds['>=']} to {bounds['<=']}"
    return " and ".join(
        f"{words} {bounds[sign]}" for sign, words in _BOUNDS.items() if sign in bounds
    )


def _field_docstrings(cls: type) -> dict[str, str]:
    """Python drops the string under a field, so it is read from the source."""
    found = {}
    for base in reversed(cls.__mro__):
        try:
            definition = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0]
        except (OSError, TypeError):
            continue
        for pair in pairwise(getattr(definition, "body", [])):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found


def options_of(cls: type) -> list[Option]:
    helps, options = _field_docstrings(cls), []
    for name, field in option_fields(cls).items():
        required = field.default is attrs.NOTHING
        factory = getattr(field.default, "factory", None)
        default = None if required else factory() if factory else field.default
        options.append(
            Option(
                name=name,
                type=_NAMES.get(required_type(field.type)) or describe_type(field.type),
                default=str(default) if isinstance(default, Path) else default,
                required=required,
                help=helps.get(name, ""),
                range=_range(field.validator),
            )
        )
    return options

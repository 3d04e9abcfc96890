"""A component's options, as `glyphforge plugins NAME` shows them."""

import ast
import inspect
import textwrap
from itertools import pairwise

import attrs

from glyphforge.core.recipe.parsing import describe_type
from glyphforge.core.recipe.schema import option_fields


@attrs.frozen
class Option:
    name: str
    type: str
    default: object
    required: bool
    help: str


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
            Option(name, describe_type(field.type), default, required, helps.get(name, ""))
        )
    return options

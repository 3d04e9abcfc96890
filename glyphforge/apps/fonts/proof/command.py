"""The command that a sheet tells the designer to run next. It names files, but no folders."""

import os
import shlex
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import Self

from attrs import frozen


@frozen
class NextCommand:
    text: str
    """To be run in the output's folder, with the name of the review after it."""
    elsewhere: str | None
    """The input's name, if it is not in that folder."""

    @classmethod
    def of(cls, given: Path, out: Path, encoding: str | None, imports: Collection[str]) -> Self:
        given, out = (Path(os.path.abspath(each)) for each in (given, out))  # noqa: PTH100
        is_beside = given.parent.resolve() == out.parent.resolve()
        is_here = given.resolve() == out.parent.resolve()
        words = ["glyphforge", "complete", "." if is_here else _name(given), "--out", _name(out)]
        words += ["--encoding", encoding] if encoding else []
        words += [word for module in imports for word in ("--allow-import", module)]
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return cls(join([*words, "--review"]), None if is_beside or is_here else given.name)


def _name(path: Path) -> str:
    return f"./{path.name}" if path.name.startswith(("-", "~")) else path.name

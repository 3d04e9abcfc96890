"""What a UFO's features need from outside it: included files, and filters and feature writers."""

import importlib
import re
from pathlib import Path
from typing import Any

from glyphforge.support.textfiles import read_text

FILTERS_KEY = "com.github.googlei18n.ufo2ft.filters"
WRITERS_KEY = "com.github.googlei18n.ufo2ft.featureWriters"
_INCLUDE = re.compile(r'#.*|"[^"]*"|\binclude\s*\(([^)]*)\)(?:[ \t]*;)?')
_DEEPEST_INCLUDE = 8
_TRUSTED_PACKAGES = ("ufo2ft", "glyphsLib")  # A font is data, so it may not run other code.
_STANDARD_WRITERS = [f"{kind}FeatureWriter" for kind in ("Kern", "Mark", "Gdef", "Curs")]


def with_includes(features: str, ufo: Path, inside: bool = True, depth: int = 0) -> str:
    """Feature code with the text of the .fea files that it includes, so that it works anywhere.

    The format looks for them beside the UFO, and some editors `inside` it.
    """

    def included(match: re.Match[str]) -> str:
        name = (match[1] or "").strip()
        if name.lower().endswith(".fea") and depth < _DEEPEST_INCLUDE:
            for file in [ufo.parent / name] + [ufo / name] * inside:
                if file.is_file():
                    return f"{with_includes(read_text(file), ufo, inside, depth + 1)}\n"
        return match[0]

    return _INCLUDE.sub(included, features)


def _is_available(module: str, name: str) -> bool:
    if module.partition(".")[0] not in _TRUSTED_PACKAGES or "__" in module:
        return False
    try:
        return hasattr(importlib.import_module(module), name)
    except ImportError:
        return False


def keep_available_tools(lib: dict[str, Any]) -> list[str]:
    """Leave in a UFO's lib the filters and feature writers that can run. Returns notes."""
    filters, writers, left_out = [], [], []
    for entry in lib.get(FILTERS_KEY, []):
        name = entry["name"].replace(" ", "")
        module = f"{entry.get('namespace', 'ufo2ft.filters')}.{name[0].lower()}{name[1:]}"
        if _is_available(module, "__name__"):
            filters.append(entry)
        else:
            left_out.append(name)
    for entry in lib.get(WRITERS_KEY, []):
        name = entry["class"]
        if _is_available(entry.get("module", "ufo2ft.featureWriters"), name):
            writers.append(entry)
        elif standard := [each for each in _STANDARD_WRITERS if name.endswith(each)]:
            writers.append({"class": standard[0]})
        else:
            left_out.append(name)
    lib.update({k: v for k, v in ((FILTERS_KEY, filters), (WRITERS_KEY, writers)) if k in lib})
    if not left_out:
        return []
    return [
        f"The UFO was compiled without {', '.join(left_out)}, which neither ufo2ft nor glyphsLib "
        "has. To use your own filters and feature writers, build a .ufo and compile that."
    ]

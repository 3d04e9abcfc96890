"""The recipes that come with glyphforge."""

import shutil
from pathlib import Path

from glyphforge.support.errors import GlyphforgeError, choices


def bundled_recipes() -> dict[str, Path]:
    """The file of each bundled recipe, by name."""
    package = Path(__file__).parents[2]
    # A wheel holds them inside the package; a checkout, beside it.
    installed = package / "bundled" / "recipes"
    folder = installed if installed.is_dir() else package.parent / "recipes"
    return {
        file.relative_to(folder).with_suffix("").as_posix(): file
        for file in sorted(folder.rglob("*.toml"))
    }


def init(recipe: str, out: str | Path | None = None) -> Path:
    """Copy a bundled recipe, comments and all, to `out` or the current folder."""
    recipes = bundled_recipes()
    if recipe not in recipes:
        raise GlyphforgeError(f"There is no bundled recipe {recipe!r}. {choices(recipe, recipes)}")
    file = Path(out or ".").expanduser()
    if file.is_dir():
        file /= f"{recipe.replace('/', '-')}.toml"
    if file.exists():
        raise GlyphforgeError(f"{file} exists. Choose another --out.")
    file.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copyfile(recipes[recipe], file))

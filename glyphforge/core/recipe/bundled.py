"""The recipes that come with glyphforge."""

import shutil
from pathlib import Path

from glyphforge.support.errors import GlyphforgeError, choices

_PACKAGE = Path(__file__).parents[2]


def bundled_recipes() -> dict[str, Path]:
    """The file of each bundled recipe, by name."""
    # A wheel holds them inside the package; a checkout, beside it.
    installed = _PACKAGE / "bundled" / "recipes"
    folder = installed if installed.is_dir() else _PACKAGE.parent / "recipes"
    return {
        file.relative_to(folder).with_suffix("").as_posix(): file
        for file in sorted(folder.rglob("*.toml"))
    }


def earlier_editions(file: Path) -> list[Path]:
    """A bundled recipe as earlier releases had it, newest first. Their runs go on with it."""
    names = [name for name, path in bundled_recipes().items() if path.resolve() == file.resolve()]
    folder = _PACKAGE / "bundled" / "earlier-recipes"
    return sorted((f for name in names for f in folder.glob(f"*/{name}.toml")), reverse=True)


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

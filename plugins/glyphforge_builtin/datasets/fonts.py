"""Several fonts in one dataset, each as a style."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Self

from attrs import evolve, frozen

from glyphforge import Context, Dataset, FilePath, Frame, GlyphforgeError, Images, ImageSource, Unit
from glyphforge.reading.contents import Contents, contents_of, font_files
from glyphforge.reading.limits import require_room
from glyphforge.text.charsets import charset, charset_holding
from glyphforge_builtin.datasets.font import FontDataset, FontImages


class StyledFonts(ImageSource):
    def __init__(self, fonts: dict[str, FontImages]) -> None:
        self.fonts = fonts

    def __str__(self) -> str:
        return f"the fonts {', '.join(self.fonts)}"

    def labels(self, frame: Frame) -> list[str]:
        return [text for font in self.fonts.values() for text in font.labels(frame)]

    def load(self, frame: Frame, texts: Sequence[str] = ()) -> Images:
        wanted = [text for font in self.fonts.values() for text in font.wanted(frame, texts)]
        require_room(self, len(wanted), frame.pixels_for(wanted))
        images = Images()
        for style, font in self.fonts.items():
            drawn = font.load(frame, texts)
            for ink, text in zip(drawn.inks, drawn.texts, strict=True):
                images.add(ink, text, style)
            images.skipped |= {f"{text} ({style})": why for text, why in drawn.skipped.items()}
        return images


@frozen(kw_only=True)
class FontsDataset(Dataset):
    path: FilePath
    """A folder of fonts. Each file's name, less its suffix, names a style."""
    charset: str = ""
    """The texts to draw. By default, all of each font's letters."""

    @classmethod
    def accepts(cls, path: Path, unit: Unit) -> bool:
        return contents_of(path, unit) is Contents.FONTS

    def with_texts(self, texts: Collection[str]) -> Self:
        return evolve(self, charset=charset_holding(texts))

    def check(self, context: Context) -> None:
        if self.charset:
            charset(self.charset)

    def build(self) -> StyledFonts:
        folder, files = Path(self.path), dict[str, Path]()
        for file in font_files(folder):
            if (twin := files.setdefault(file.stem, file)) != file:
                raise GlyphforgeError(
                    f"{twin} and {file} would both be the style {file.stem}. Keep one of them."
                )
        if not files:
            raise GlyphforgeError(f"{folder} is not a folder with TTF, OTF, TTC or WOFF fonts.")
        fonts = {
            style: FontDataset(path=FilePath(str(file)), charset=self.charset).build()
            for style, file in files.items()
        }
        return StyledFonts(fonts)

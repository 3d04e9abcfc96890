"""How large a dataset may be."""

from glyphforge.support.errors import GlyphforgeError

MAX_IMAGES = 5_000_000
MAX_DATASET_BYTES = 16 * 10**9  # all of CASIA's 3.9 million characters, at 64 pixels


def require_room(dataset: object, count: int, pixels: int) -> None:
    """Refuse a dataset that is too large to hold, before it is drawn or decoded."""
    if count > MAX_IMAGES:
        raise GlyphforgeError(
            f"{dataset} has {count:,} images, over the limit of {MAX_IMAGES:,}. Use fewer."
        )
    if pixels > MAX_DATASET_BYTES:
        raise GlyphforgeError(
            f"{count:,} images of {dataset} would take {pixels / 10**9:,.1f} GB, over the limit of "
            f"{MAX_DATASET_BYTES / 10**9:g} GB. Use fewer, or a lower data.size."
        )

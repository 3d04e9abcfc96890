"""Choosing the two sets of images that a distance between distributions compares."""

from glyphforge import Evidence, Images, Ink, NotJudged


def _spread(images: Images, count: int) -> list[Ink]:
    return [images.inks[index * len(images) // count] for index in range(count)]


def row_and_reference(
    images: Images, evidence: Evidence, fewest: int, most: int
) -> tuple[list[Ink], list[Ink]]:
    """Even spreads, of one length, of a row and of real images that are not in it."""
    if len(images) < fewest:
        raise NotJudged(f"it needs {fewest} images to score, and there are {len(images)}")
    reference = evidence.other_real
    if len(reference) < fewest:
        if images is evidence.real:
            raise NotJudged(f"it needs {fewest} more real images to compare the real ones with")
        reference = evidence.real
    if len(reference) < fewest:
        raise NotJudged(f"it needs {fewest} real images to compare with")
    # These distances depend on the count, so the real row is a floor only at the generated row's.
    # The control has one image a text, and is not allowed to shorten the others.
    sets = images, reference, evidence.generated, evidence.real
    count = min(most, *(len(each) for each in sets if len(each) >= fewest))
    return _spread(images, count), _spread(reference, count)

"""Drawing text with a trained generator."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import torch
from attrs import evolve, frozen

from glyphforge.core.frames import Frame, Ink
from glyphforge.core.images import Images
from glyphforge.core.interfaces import Context, ImageSource
from glyphforge.core.recipe.schema import Recipe
from glyphforge.model.hand.composing import reframed
from glyphforge.model.hand.hand import Hand
from glyphforge.model.hand.mixing import Mixer, Sample
from glyphforge.model.header import Header
from glyphforge.model.inference import FAINT, Job, run_jobs
from glyphforge.model.moved_source import MovedSource
from glyphforge.model.networks import ConditionedGenerator
from glyphforge.support.errors import GlyphforgeError, UnsupportedText, choices
from glyphforge.text.arabic import ligatures
from glyphforge.text.items import MAX_TEXT_LENGTH, normalize, split_items
from glyphforge.text.units import Unit

_CHUNK = 256


@frozen
class Drawn:
    """One generated image, or the reason why there is none."""

    text: str | None
    """What it shows. None for a translated image that has no label."""
    ink: Ink | None
    """The image, with 0 for paper and 255 for ink. None if it could not be drawn."""
    style: str | None = None
    """The writer or font that it imitates, if the model has any."""
    reason: str | None = None
    """Why it could not be drawn."""
    source: Ink | None = None
    """The source image that it was made from, if there is one."""
    kind: str | None = None
    """How a model with a `[hand]` table made it: `pieces`, `plain`, `restyled` or
    `restyled_pieces`."""


class Model:
    """A trained generator, ready to draw. `load_model` gives one."""

    recipe: Recipe
    """The recipe that it trained with."""
    context: Context
    """Its sizes, alphabet and styles."""
    frame: Frame
    """The frame of its source images, with the fitted placement."""
    device: torch.device
    """Where it runs."""
    trained_texts: frozenset[str] | None
    """The texts that it knows, if it has no source. A model with a source has None."""

    def __init__(
        self,
        recipe: Recipe,
        header: Header,
        generator: ConditionedGenerator,
        device: torch.device,
        hand: Hand | None = None,
    ) -> None:
        self.hand = hand
        self.recipe, self.header, self.generator, self.device = recipe, header, generator, device
        self.context = recipe.context(header.alphabet, header.styles)
        self.frame = recipe.data.frame(header.placement)
        trained = header.trained_texts
        self.trained_texts = None if trained is None else frozenset(trained)

    @cached_property
    def source(self) -> ImageSource | None:
        """The opened source dataset, or None if it draws from text alone."""
        if not self.recipe.source:
            return None
        try:
            source = self.recipe.source.options.pinned([self.context.alphabet]).build()
        except GlyphforgeError as error:
            raise GlyphforgeError(f"{error} Name the model's source with --source.") from error
        return MovedSource(source) if self.header.moves_source else source

    @cached_property
    def _mixer(self) -> Mixer | None:
        if not (self.hand and self.recipe.hand and self.source):
            return None
        return Mixer(self.hand, self.recipe.hand, self.source, self.frame)

    @property
    def varies(self) -> bool:
        """Whether each sample of a text starts from another source image."""
        return self.source is not None and (self.source.varies or self._mixer is not None)

    def tensors(self) -> dict[str, torch.Tensor]:
        """What its file holds: the generator's weights, and any reader and pieces."""
        return self.generator.state_dict() | (self.hand.tensors() if self.hand else {})

    def items(self, text: str, lines: bool = False) -> list[str]:
        """Split a text into normalised characters. Models of other units split it into words or
        lines."""
        data = self.recipe.data
        if lines and not data.unit.has_natural_width:
            raise GlyphforgeError(
                f"--lines needs a handwriting model. This one draws {data.unit}s."
            )
        if lines:
            return split_items(text, "line", data.language)
        # A word of several ligatures stays whole, and is refused with the reason.
        return (data.unit if data.unit.is_glyph else Unit.WORD).items_of(text, data.language)

    def draw(
        self,
        texts: Iterable[str],
        *,
        count: int = 1,
        seed: int = 0,
        style: str | None = None,
        before: Mapping[str | None, int] | None = None,
    ) -> Iterator[Drawn]:
        """`count` images of each text, in order. A text that cannot be drawn gives one miss.

        One string is split into its `items`. An image depends on its text, the seed and how often
        that text came before, and on nothing else in the request. To continue an earlier request,
        give as `before` how many images each text has had.
        """
        if isinstance(texts, str):
            texts = self.items(texts)
        spelled = (normalize(text, self.frame.language) for text in texts)
        jobs = self._jobs(
            self._with_sources(spelled), count, seed, style, before, varied=self.varies
        )
        return self._results(jobs, checked=True)

    def translate(
        self,
        images: Images,
        *,
        count: int = 1,
        seed: int = 0,
        style: str | None = None,
        before: Mapping[str | None, int] | None = None,
    ) -> Iterator[Drawn]:
        """As `draw`, from source images in this model's `frame`."""
        pairs = zip(images.texts, images.inks, strict=True)
        requests = ((text, ink, None) for text, ink in pairs)
        jobs = self._jobs(requests, count, seed, style, before, varied=False)
        return self._results(jobs, checked=False)

    def _with_sources(self, texts: Iterable[str]) -> Iterator[tuple[str, Ink | None, str | None]]:
        remaining = iter(texts)
        while chunk := list(islice(remaining, _CHUNK)):
            reasons = {text: reason for text in chunk if (reason := self._refusal(text))}
            inks: dict[str | None, Ink] = {}
            if self.source:
                wanted = [text for text in chunk if text not in reasons]
                if mixer := self._mixer:
                    wanted = [text for text in wanted if not mixer.has_pieces_for(text)]
                drawn = self.source.draw(self.frame, wanted)
                inks, reasons = (
                    dict(zip(drawn.texts, drawn.inks, strict=True)),
                    reasons | drawn.skipped,
                )
            yield from ((text, inks.get(text), reasons.get(text)) for text in chunk)

    def _refusal(self, text: str) -> str | None:
        if len(text) > MAX_TEXT_LENGTH:
            return f"it is longer than {MAX_TEXT_LENGTH} characters"
        if self.frame.unit is Unit.LIGATURE and len(parts := ligatures(text)) > 1:
            return (
                f"it is {len(parts)} unjoined parts ({' '.join(parts)}) and this model draws "
                "one at a time; the handwriting recipe draws whole words"
            )
        return None

    def _tokens(self, text: str | None) -> Sequence[int] | None:
        name = self.recipe.generator.options.encoder
        if name is None:
            return None
        if text is None:
            raise UnsupportedText("it has no label, and this model needs its text")
        return self.recipe.encoders[name].options.tokenize(text, self.context)

    def _jobs(
        self,
        requests: Iterable[tuple[str | None, Ink | None, str | None]],
        count: int,
        seed: int,
        style: str | None,
        before: Mapping[str | None, int] | None,
        varied: bool,
    ) -> Iterator[tuple[Drawn, Job | None]]:
        styles, repeats = self.context.styles, Counter(before)
        asked = self.style_index(style)
        for text, ink, reason in requests:
            try:
                if reason:
                    raise UnsupportedText(reason)
                tokens = self._tokens(text)
            except UnsupportedText as refusal:
                yield Drawn(text, None, reason=str(refusal)), None
                continue
            digest = int.from_bytes(hashlib.sha256((text or "").encode()).digest()[:8])
            for _ in range(count):
                rng = np.random.default_rng([seed, digest, repeats[text]])
                repeats[text] += 1
                noise = rng.standard_normal(self.context.noise_size, np.float32)
                index = int(rng.integers(len(styles) or 1)) if asked is None else asked
                drawn = Drawn(text, None, styles[index] if styles else None)
                kind = "restyled" if self.recipe.hand else None
                if varied and text and self._mixer:
                    sample = self._mixer.sample(text, index, rng)
                    kind, ink = sample.kind, sample.ink
                    if not sample.is_restyled:
                        yield evolve(drawn, ink=ink, kind=kind), None
                        continue
                elif varied and self.source and text:
                    ink = self.source.vary(self.frame, text, rng)
                yield evolve(drawn, source=ink, kind=kind), Job(ink, tokens, index, noise)

    def _finished(self, drawn: Drawn, ink: Ink, checked: bool) -> Drawn:
        if drawn.kind and ink[[0, -1]].max() > FAINT:  # the generator may move ink to the edge
            ink = reframed(ink, self.frame)
        if checked and self._mixer and drawn.kind and drawn.text and drawn.source is not None:
            sample = self._mixer.checked(Sample(drawn.kind, drawn.source), ink, drawn.text)
            return evolve(drawn, ink=sample.ink, kind=sample.kind)
        return evolve(drawn, ink=ink)

    def _results(self, jobs: Iterator[tuple[Drawn, Job | None]], checked: bool) -> Iterator[Drawn]:
        while chunk := list(islice(jobs, _CHUNK)):
            runnable = [job for _, job in chunk if job]
            inks = iter(run_jobs(self.generator, runnable, self.context, self.frame, self.device))
            for drawn, job in chunk:
                yield self._finished(drawn, next(inks), checked) if job else drawn

    def style_index(self, style: str | None) -> int | None:
        """A style's index in `context.styles`. An unknown style raises `GlyphforgeError`."""
        styles = self.context.styles
        if style is not None and style not in styles:
            raise GlyphforgeError(f"The model has no style {style!r}. {choices(style, styles)}")
        return None if style is None else styles.index(style)

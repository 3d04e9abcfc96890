"""The components that come with glyphforge. They register as any other plugin's do."""

from glyphforge import Component, Kind, hookimpl

# By kind: name, target within this package, summary.
_COMPONENTS: dict[Kind, list[tuple[str, str, str]]] = {
    "dataset": [
        ("font", "datasets.font:FontDataset", "Any text, drawn from a font"),
        ("folder", "datasets.folder:FolderDataset", "A folder of labelled images"),
        ("fonts", "datasets.fonts:FontsDataset", "A folder of fonts, each as a style"),
        ("gnt", "datasets.gnt:GntDataset", "Handwritten hanzi in CASIA's .gnt files"),
        ("pairs", "datasets.pairs:PairsDataset", "One half of zi2zi's side-by-side images"),
        ("distorted-font", "datasets.distorted:DistortedFont", "Synthetic handwriting from a font"),
        ("varied-font", "datasets.varied:VariedFont", "Templates that differ for each sample"),
    ],
    "encoder": [
        ("stroke32", "encoders.stroke32:Stroke32", "Which of 32 stroke types a hanzi has"),
        ("filter-bank", "encoders.filter_bank:FilterBank", "A learned filter for each letter"),
        ("characters", "encoders.characters:Characters", "The characters from left to right"),
    ],
    "generator": [
        ("resnet", "generators.resnet:ResNet", "The residual generator of CycleGAN and StrokeGAN"),
        ("warp", "generators.warp:Warp", "Moves the source's strokes, then restyles them"),
        ("unet", "generators.unet:UNet", "zi2zi's U-Net, with an embedding for each style"),
        ("ctt", "generators.unet:Ctt", "A CTT-style encoder-decoder with skips"),
        ("ligature", "generators.ligature:Ligature", "The ligature paper's generator"),
        ("draft-warp", "generators.ligature:DraftWarp", "Drafts a ligature, then warps it"),
    ],
    "discriminator": [
        ("patch", "discriminators:Patch", "Strided 4x4 convolutions (PatchGAN)"),
        ("ligature-critic", "discriminators:LigatureCritic", "The ligature paper's critic"),
    ],
    "augmentation": [
        ("diffaugment", "augmentations:DiffAugment", "Random shifts, contrast and cutouts"),
    ],
    "head": [
        ("patch", "heads:PatchHead", "A real/fake score for each patch"),
        ("linear", "heads:LinearHead", "One real/fake score for the image"),
        ("code", "heads:CodeHead", "Reconstructs an encoder's code"),
        ("text", "heads:TextHead", "Scores an image as a real one of its text"),
        ("style", "heads:StyleHead", "Scores each patch as a real one by its writer"),
        ("category", "heads:CategoryHead", "Tells which style an image is in"),
        ("ctc", "heads:CtcHead", "Reads a character, or none, in each column"),
    ],
    "loss": [
        ("adversarial", "losses.adversarial:Adversarial", "Real against fake, in four forms"),
        ("gradient-penalty", "losses.adversarial:GradientPenalty", "WGAN-GP's penalty"),
        ("r1", "losses.adversarial:R1", "The lazy R1 penalty on real images"),
        ("weight-clipping", "losses.adversarial:WeightClipping", "WGAN's clipping of the critic"),
        ("cycle", "losses.cycle:Cycle", "L1 after translating there and back"),
        ("identity", "losses.cycle:Identity", "L1 after translating a target image"),
        ("patch-nce", "losses.patch_nce:PatchNce", "CUT's contrastive loss on patches"),
        ("stroke-l2", "losses.stroke:StrokeL2", "L2 between a code head and the true code"),
        ("ctc", "losses.ctc:Ctc", "A ctc head must read each image's text"),
        ("pixel", "losses.pixels:Pixel", "L1 to the real image, on paired rows"),
        ("pixel-cross-entropy", "losses.pixels:PixelCrossEntropy", "Ink or paper, on paired rows"),
        ("constancy", "losses.zi2zi:Constancy", "The output must encode as its source does"),
        ("style-category", "losses.zi2zi:StyleCategory", "Cross-entropy of a category head"),
        ("registered-pixel", "losses.registered:RegisteredPixel", "L1 after lining a pair up"),
        ("haze", "losses.pixels:Haze", "Faint ink that touches no stroke"),
        ("exemplar", "losses.pixels:Exemplar", "Matches a draft to its text's most typical image"),
        ("warp-match", "losses.warp:WarpMatch", "Moves the source onto the real image's layout"),
        ("follow-warp", "losses.warp:FollowWarp", "Keeps the output on the warped source"),
        ("lost-ink", "losses.warp:LostInk", "Ink of the warped source that the output lacks"),
        ("flow-smoothness", "losses.warp:FlowSmoothness", "Keeps the warp from tearing strokes"),
        ("flow-bending", "losses.warp:FlowBending", "Keeps the warp from bending straight strokes"),
    ],
    "metric": [
        ("ocr", "metrics.ocr:Ocr", "Content accuracy: hanzi that PP-OCR reads correctly"),
        ("reader", "metrics.reader:ReaderAccuracy", "Content accuracy by a reader of real images"),
        ("style", "metrics.style:Style", "Style accuracy: images taken for the target's"),
        ("shape-error", "metrics.pixels:ShapeError", "Blurred L1 to the truth, over the control's"),
        (
            "detail",
            "metrics.detail:DetailDistance",
            "Corners and stroke ends against real ones",
        ),
        ("l1", "metrics.pixels:L1", "Mean absolute error against the true image"),
        ("ssim", "metrics.pixels:Ssim", "Structural similarity to the true image"),
        ("specks", "metrics.pixels:Specks", "The share of images with a stray speck"),
        ("sharpness", "metrics.pixels:Sharpness", "How steep the edges of strokes are"),
        ("diversity", "metrics.pixels:Diversity", "How much images of one text differ"),
        ("collapse", "metrics.collapse:Collapse", "The share of texts that look like another"),
        (
            "stroke-error",
            "metrics.stroke_error:StrokeError",
            "Missing and extra strokes, estimated",
        ),
        ("cer", "metrics.reader:CharacterError", "Character error by a recogniser of real images"),
        ("line-error", "metrics.line_reader:LineError", "Character error by a reader of lines"),
        ("fid", "metrics.distances:Fid", "Fréchet Inception Distance to real images"),
        ("kid", "metrics.distances:Kid", "Kernel Inception Distance to real images"),
        ("geometry-score", "metrics.geometry:GeometryScore", "Topological distance to real images"),
    ],
    "format": [
        ("imagefolder", "formats:ImageFolder", "Only metadata.jsonl, for Hugging Face's datasets"),
        ("gt-txt", "formats:GtTxt", "A .gt.txt beside each image, for tesstrain and kraken"),
        ("paddleocr", "formats:PaddleOcr", "Lists of labels and a dictionary, for PaddleOCR"),
    ],
}


@hookimpl
def glyphforge_components() -> list[Component]:
    return [
        Component(kind=kind, name=name, target=f"{__name__}.{target}", summary=summary)
        for kind, components in _COMPONENTS.items()
        for name, target, summary in components
    ]

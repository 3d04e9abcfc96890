"""FID, KID and Geometry Score, against independent implementations and known answers."""

import hashlib
import itertools
import sys

import numpy as np
import pytest
import torch
from glyphforge_builtin.metrics import features, geometry
from glyphforge_builtin.metrics.distances import Fid, Kid, frechet_distance, kernel_distance
from glyphforge_builtin.metrics.geometry import GeometryScore
from glyphforge_builtin.metrics.inception import Inception, network_input
from glyphforge_builtin.metrics.sampling import row_and_reference
from safetensors.torch import save_file
from scipy import linalg
from scipy.spatial.distance import cdist

from glyphforge import Evidence, Images, NotJudged

CPU = torch.device("cpu")


def images_of(inks):
    return Images(list(inks), [None] * len(inks), [None] * len(inks))


def evidence_of(generated, real, other_real, seed=0):
    return Evidence(None, *map(images_of, (generated, real, other_real)), None, seed=seed)


def words(count, seed, darkest=255):
    random = np.random.default_rng(seed)
    return [random.integers(0, darkest, (8, 8 + n % 5), np.uint8) for n in range(count)]


def clouds(rows, columns):
    random = np.random.default_rng(0)
    return random.random((rows, columns)), random.random((rows + 3, columns)) ** 2


def test_rows_are_compared_at_one_count_with_one_reference():
    evidence = evidence_of(range(100), range(100, 120), range(200, 400))
    row, reference = row_and_reference(evidence.generated, evidence, 4, 2000)
    assert (row, reference) == (list(range(0, 100, 5)), list(range(200, 400, 10)))
    assert row_and_reference(evidence.real, evidence, 4, 2000) == (evidence.real.inks, reference)
    assert row_and_reference(evidence.real, evidence, 2, 2) == ([100, 110], [200, 300])
    assert row_and_reference(images_of([1, 2]), evidence, 2, 2000) == ([1, 2], [200, 300])
    # A real row that is too short to be judged does not shorten the others.
    assert len(row_and_reference(evidence.generated, evidence, 30, 2000)[0]) == 100


def test_too_few_images_are_not_judged():
    evidence = evidence_of(range(30), range(100, 120), range(3))
    assert row_and_reference(evidence.generated, evidence, 16, 2000)[1] == evidence.real.inks
    with pytest.raises(NotJudged, match="16 more real images"):
        row_and_reference(evidence.real, evidence, 16, 2000)
    with pytest.raises(NotJudged, match="25 real images"):
        row_and_reference(evidence.generated, evidence, 25, 2000)
    with pytest.raises(NotJudged, match="40 images to score, and there are 30"):
        row_and_reference(evidence.generated, evidence, 40, 2000)


@pytest.mark.filterwarnings("ignore:Matrix is")
@pytest.mark.parametrize(("rows", "columns"), [(200, 12), (10, 40)])
def test_fid_is_the_textbook_formula(rows, columns):
    x, y = clouds(rows, columns)
    a, b = np.cov(x.T), np.cov(y.T)
    spread = np.trace(a + b - 2 * linalg.sqrtm(a @ b).real)
    expected = np.square(x.mean(axis=0) - y.mean(axis=0)).sum() + spread
    assert frechet_distance(x, y) == pytest.approx(expected, rel=1e-6)
    assert 0 <= frechet_distance(x, x) < 1e-9


def test_fid_agrees_with_torchmetrics():
    fid = pytest.importorskip("torchmetrics.image.fid")
    x, y = clouds(20, 40)
    unchanged = torch.nn.Identity()
    unchanged.num_features = 40
    theirs = fid.FrechetInceptionDistance(unchanged)
    theirs.update(torch.from_numpy(x), real=False)
    theirs.update(torch.from_numpy(y), real=True)
    assert frechet_distance(x, y) == pytest.approx(theirs.compute().item(), rel=1e-5)


def test_kid_is_the_direct_sum_and_unbiased():
    x, y = clouds(9, 5)

    def mean_kernel(pairs):
        return np.mean([(a @ b / 5 + 1) ** 3 for a, b in pairs])

    within = sum(mean_kernel(itertools.permutations(each, 2)) for each in (x, y))
    assert kernel_distance(x, y) == pytest.approx(within - 2 * mean_kernel(itertools.product(x, y)))
    alike = [kernel_distance(*pair) for pair in np.random.default_rng(0).random((2000, 2, 4, 5))]
    assert abs(np.mean(alike)) < 3 * np.std(alike) / len(alike) ** 0.5


def test_the_network_sees_dark_ink_on_white():
    paper, ink = network_input([np.zeros((8, 30), np.uint8), np.full((8, 5), 255, np.uint8)])
    assert paper.shape == (3, 299, 299)
    assert (paper == 1).all() and (ink == -1).all()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bf16", 0.08)])
def test_features_are_those_of_timm(precision, tolerance):
    try:
        extractor = features.Extractor(None, CPU, precision)
    except NotJudged as reason:
        pytest.skip(str(reason))
    cross = np.zeros((32, 48), np.uint8)
    cross[14:18, 6:42] = cross[4:28, 20:24] = 255
    (ours,) = extractor.features([cross])
    timm = [0.40069, 0.0, 0.16143, 0.15276, 0.43979, 0.37170, 0.42380, 0.39138]
    assert ours[::256] == pytest.approx(timm, abs=tolerance)
    assert ours.mean() == pytest.approx(0.28151, abs=tolerance / 10)
    assert extractor.facts["weights"] == "timm/inception_v3.tv_in1k sha256:9c452c63a67f"


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """A file of the right format with no layer in it, and an empty cache."""
    monkeypatch.setenv("GLYPHFORGE_CACHE", str(tmp_path / "cache"))
    save_file({"other": torch.zeros(1)}, file := tmp_path / "mine.safetensors")
    return file


@pytest.fixture
def seen(monkeypatch):
    """The images given to a quick stand-in for the network."""
    seen = []

    def row_means(self, inks):
        seen.extend(inks)
        return np.float32([ink.mean(axis=1) / 255 for ink in inks])

    monkeypatch.setattr(Inception, "features", row_means)
    return seen


@pytest.mark.parametrize("metric", [Fid, Kid])
def test_a_score_tells_unlike_from_like_and_records_its_method(metric, weights, seen):
    evidence = evidence_of(words(50, 0, darkest=100), words(40, 1), words(90, 2))
    metric = metric(weights=str(weights), samples=30, precision="float32")
    unlike, like = (metric.score(row, evidence) for row in (evidence.generated, evidence.real))
    assert unlike > 10 * abs(like)
    assert "299x299" in unlike.facts.pop("resize")
    checksum = hashlib.sha256(weights.read_bytes()).hexdigest()
    assert unlike.facts == {
        "samples": 30,
        "real_samples": 30,
        "weights": f"mine.safetensors sha256:{checksum[:12]}",
        "precision": "float32",
    }


def test_features_are_computed_once_for_the_same_pixels_and_method(weights, seen):
    def scored(metric=Fid, seed=0, precision="float32"):
        seen.clear()
        evidence = evidence_of(words(20, seed), [], words(20, 9))
        score = metric(weights=str(weights), precision=precision).score(
            evidence.generated, evidence
        )
        return score, len(seen)

    first, computed = scored()
    assert computed == 40
    assert scored() == (first, 0)
    assert scored(Kid)[1] == 0
    assert scored(seed=1)[1] == 20
    assert scored(precision="bf16")[1] == 40
    save_file({"other": torch.ones(1)}, weights)
    assert scored()[1] == 40


def test_unusable_weights_are_not_judged(weights):
    evidence = evidence_of(words(16, 0), [], words(16, 1))
    (text := weights.with_name("text")).write_text("no tensors")
    for file, reason in [(weights, "not Inception"), (text, "not Inception"), (text / "x", "read")]:
        with pytest.raises(NotJudged, match=reason):
            Fid(weights=str(file)).score(evidence.generated, evidence)


def test_a_failed_download_is_not_judged(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(hub, "hf_hub_download", offline)
    evidence = evidence_of(words(16, 0), [], words(16, 1))
    with pytest.raises(NotJudged, match=r"could not be downloaded.*`weights`"):
        Kid().score(evidence.generated, evidence)


@pytest.mark.parametrize(("metric", "module"), [(Fid, "huggingface_hub"), (GeometryScore, "gudhi")])
def test_a_missing_extra_is_named(metric, module, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    evidence = evidence_of(words(128, 0), [], words(128, 1))
    with pytest.raises(NotJudged, match="eval extra"):
        metric().score(evidence.generated, evidence)


@pytest.fixture
def gudhi():
    return pytest.importorskip("gudhi")


def shape(name, seed, count=600):
    """Images of two pixels, which are the coordinates of a point on the shape."""
    random = np.random.default_rng(seed)
    points = np.exp(2j * np.pi * random.random(count))
    if name == "disc":
        points *= np.sqrt(random.random(count))
    elif name == "two circles":
        points = 0.4 * points + random.choice([-0.6, 0.6], count)
    return list(np.uint8(128 + 127 * np.stack([points.real, points.imag], axis=1))[:, None])


@pytest.mark.parametrize(("name", "holes"), [("disc", 0), ("circle", 1), ("two circles", 2)])
def test_shapes_have_their_holes(gudhi, name, holes):
    inks = shape(name, 0)
    times = geometry.mean_living_times(inks, landmarks=32, gamma=1 / 8, repeats=10, seed=0)
    assert times.sum() == pytest.approx(1)
    assert times[holes] > 0.7


def test_living_times_count_overlapping_holes():
    lifetimes = np.array([[0, 4.0], [2, 5], [5, 6], [9, 10]])
    assert geometry.relative_living_times(lifetimes, 10, 4) == pytest.approx([0.3, 0.5, 0.2, 0])
    assert geometry.relative_living_times(lifetimes[:0], 10, 2) == pytest.approx([1, 0])


def test_leaving_out_far_landmarks_changes_no_hole(gudhi):
    points = np.random.default_rng(0).random((300, 6))
    distances = cdist(points, points[:24])
    table = [sorted(enumerate(row), key=lambda pair: pair[1]) for row in distances.tolist()]
    tree = gudhi.WitnessComplex(table).create_simplex_tree(0.05, 2)
    tree.compute_persistence(2)
    expected = np.minimum(tree.persistence_intervals_in_dimension(1), 0.05).tolist()
    assert expected
    assert sorted(geometry.hole_lifetimes(distances, 0.05).tolist()) == sorted(expected)


def test_geometry_score_tells_shapes_apart(gudhi):
    def scores(seed=0, **options):
        evidence = evidence_of(
            shape("two circles", 0), shape("circle", 1), shape("circle", 2), seed
        )
        metric = GeometryScore(repeats=20, landmarks=24, **options)
        return [metric.score(row, evidence) for row in (evidence.generated, evidence.real)]

    unlike, like = scores()
    assert like < 0.05 and unlike > 0.5
    expected = {"samples": 600, "real_samples": 600, "landmarks": 24, "repeats": 20}
    assert unlike.facts.items() >= (expected | {"gamma": 600 / 640_000}).items()
    assert scores()[0] == unlike != scores(seed=1)[0]
    assert scores(hole_limit=2)[0] < unlike


@pytest.mark.parametrize("distinct", [1, 3])
def test_geometry_score_takes_collapsed_words(gudhi, distinct):
    evidence = evidence_of(words(distinct, 0) * 200, [], words(200, 1))
    score = GeometryScore(repeats=5).score(evidence.generated, evidence)
    assert score.facts["mean_holes"] <= 1 < score.facts["real_mean_holes"]
    assert 1 < score <= 2

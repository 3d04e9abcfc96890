"""Composing from parts, with the source's own outline standing in for a network's ink."""

from itertools import islice, permutations

import numpy as np
import pathops
import pytest
from attrs import evolve
from fontTools.pens.boundsPen import BoundsPen, ControlBoundsPen
from fontTools.pens.recordingPen import RecordingPen
from fontTools.ttLib import TTFont

from glyphforge.apps.fonts.completion.rendering import frame_box, in_frame_of, outline_of
from glyphforge.apps.fonts.files.build import build_font
from glyphforge.apps.fonts.parts.catalogue import Analysis, Catalogue
from glyphforge.apps.fonts.parts.checking import faults_of
from glyphforge.apps.fonts.parts.composer import Composer
from glyphforge.apps.fonts.parts.cover import cheapest_cover
from glyphforge.apps.fonts.parts.draft import Draft
from glyphforge.apps.fonts.parts.finishing import finished
from glyphforge.apps.fonts.parts.framing import framed, in_frame
from glyphforge.apps.fonts.parts.joining import joined
from glyphforge.apps.fonts.parts.junctions import Dissection
from glyphforge.apps.fonts.parts.likeness import Component, separation
from glyphforge.apps.fonts.parts.planning import plan
from glyphforge.apps.fonts.parts.registration import Layout
from glyphforge.apps.fonts.parts.retouching import Retoucher
from glyphforge.apps.fonts.parts.shape import Shape
from glyphforge.apps.fonts.parts.weight import emboldened, stem_widths
from glyphforge.apps.fonts.tracing.outline import Outline
from glyphforge.reading.fonts.font import Font, font_file

SANS, SONG, KAI = (Font(f"bundled:{genre}-sc") for genre in ("hei", "song", "kai"))
DRAWN = "河湖沐汗材村杆林何估倡唱叶吐"
NEW = "沽柯仁呵沾永"


def boxes(*rectangles):
    def draw(pen):
        for left, bottom, right, top in rectangles:
            pen.moveTo((left, bottom))
            for corner in ((right, bottom), (right, top), (left, top)):
                pen.lineTo(corner)
            pen.closePath()

    return Shape.drawn_by(draw)


def candidates(drawn, source, donors, character):
    box = frame_box(drawn, donors)
    composer = Composer(drawn, source, dict.fromkeys(donors, Layout()), {}, box)
    painted = finished(framed(drawn, character), box, quadratic=False)
    return composer.candidates(character, framed(source, character), Layout(), painted)


@pytest.fixture(scope="module", params=["bundled:kai", "bundled:noto-sans-sc"])
def composed(request):
    drawn = Font(request.param)
    source = KAI if "kai" in request.param else SANS
    return drawn, {c: next(candidates(drawn, source, DRAWN, c)) for c in NEW}


def test_new_glyphs_are_made_of_the_drawn_glyphs_that_have_their_parts(composed):
    drawn, made = composed
    origin = made["柯"].origin
    assert origin.share == 1 and not origin.faults
    donors = {part.donor for part in origin.parts}
    assert donors & set("材村杆林") and donors & set("河何")
    assert made["永"].origin.share < 0.7
    assert {each.outline.quadratic for each in made.values()} == {"kai" in drawn.path}


def test_outlines_have_no_overlaps_and_points_at_their_extrema(composed):
    for each in composed[1].values():
        each.outline.draw((path := pathops.Path()).getPen())
        simple = pathops.simplify(path)
        assert (len(simple), simple.area) == (len(path), pytest.approx(path.area, rel=1e-3))
        for verb, points, start in segments(path):
            ends = np.array([start, points[-1]])
            (curve := BoundsPen(None)).moveTo(start)
            getattr(curve, verb)(*points)
            assert np.abs(curve.bounds - np.append(ends.min(0), ends.max(0))).max() < 2


def segments(path):
    start = None
    for verb, points in path:
        if len(points) > 1:
            yield "curveTo" if verb == pathops.PathVerb.CUBIC else "qCurveTo", points, start
        start = points[-1] if points else start


@pytest.mark.parametrize("path", ["bundled:kai", "bundled:noto-sans-sc"])
def test_a_part_that_is_only_moved_keeps_the_designers_points(path):
    font = Font(path)
    box, step = frame_box(font, "河"), 1000 / font.em_frame[1]
    moved = framed(font, "河").moved(1 + 1j, (7 + 3j) * step)
    outline = finished(moved, box, quadratic="kai" in path)
    tables, pen = TTFont(font_file(path)), RecordingPen()
    tables.getGlyphSet()[tables.getBestCmap()[ord("河")]].draw(pen)
    theirs = {(x + 7, y + 3) for _, points in pen.value for x, y in points[-1:]}
    ours = {segment[-1] for contour in outline.contours for segment in contour}
    # Extrema that lacked a point get one.
    assert theirs <= ours and len(ours) < 1.5 * len(theirs)


def test_other_candidates_differ_and_a_drawn_glyph_never_gives_to_itself():
    found = list(islice(candidates(SONG, SONG, DRAWN, "沐"), 3))
    assert len({each.outline for each in found}) == 3
    assert "沐" not in {part.donor for each in found for part in each.origin.parts}


def test_a_component_has_one_key_whichever_glyph_gives_it():
    def left_key(donors, character):
        parts = next(candidates(SANS, SANS, DRAWN, character)).origin.parts
        return next(part.key for part in parts if part.donor in donors)

    assert left_key("材村杆林", "柯") == left_key("材村杆林", "枯") != left_key("何估倡", "仁")


def test_undrawn_strokes_come_from_the_network_when_the_source_is_of_another_genre():
    box = frame_box(SONG, DRAWN)
    painted = {c: finished(framed(SONG, c), box, quadratic=True) for c in DRAWN + "戈"}
    sample = {character: painted[character] for character in DRAWN[:3]}
    composer = Composer(SONG, SANS, dict.fromkeys(DRAWN, Layout()), sample, box)
    made = next(composer.candidates("戈", framed(SANS, "戈"), Layout(), painted["戈"]))
    edge = in_frame(made.outline.draw, box).sampled()[0]
    song, sans = (separation(edge, framed(font, "戈").sampled()[0]) for font in (SONG, SANS))
    assert made.origin.share < 0.5 and song < sans


def test_blank_ink_stays_blank():
    composer = Composer(SANS, SANS, dict.fromkeys(DRAWN, Layout()), {}, frame_box(SANS, DRAWN))
    (only,) = composer.candidates("一", framed(SANS, "一"), Layout(), Outline())
    assert not only.outline.contours


@pytest.mark.parametrize("font", [SANS, SONG, KAI])
@pytest.mark.parametrize(
    "group",
    ["土士", "未末", "己已巳", "日曰", "人入八", "天夭", "干千于", "肚仕", "味抹", "记祀", "汗纤"],
)
def test_look_alikes_never_stand_in_for_each_other(font, group):
    glyphs = {c: Analysis.of(framed(font, c)) for c in group}
    for one, other in permutations(group, 2):
        glyph, catalogue = glyphs[one].glyph, Catalogue({other: glyphs[other]})
        # The look-alike is the whole glyph, or all that reaches well into its right half.
        right = np.unique(glyph.pieces[glyph.edge.points.real > 60])
        whole = (
            glyph.whole if one in "土士未末己已巳日曰人入八天夭干千于" else int((1 << right).sum())
        )
        for part, matches in catalogue.matches(glyphs[one], 9, one).items():
            if part & whole == whole:
                own = Component.of(glyph, part)
                others = (Component.of(glyphs[other].glyph, match.part) for match in matches)
                assert not any(map(own.same_as, others))


def test_a_form_that_one_drawn_glyph_has_does_not_spread(tmp_path):
    def rise_and_donors(slope):
        shape, box = framed(SANS, "吞"), frame_box(SANS, DRAWN)
        top = shape.curves.imag > shape.curves.imag.max() - 70
        own = shape.reshaped(shape.curves + 1j * slope * top * (shape.curves.real + 100))
        outlines = {c: outline_of(SANS, c) for c in DRAWN} | {
            "吞": finished(own, box, quadratic=False)
        }
        build_font(None, {}, tmp_path / "Mine.otf", family="Mine", drawn=outlines)
        drawn = in_frame_of(Font(tmp_path / "Mine.otf"), SANS)
        composer = Composer(drawn, SANS, dict.fromkeys(outlines, Layout()), {}, box)
        made = next(composer.candidates("蚕", framed(SANS, "蚕"), Layout(), outline_of(SANS, "蚕")))
        points = in_frame(made.outline.draw, box).sampled()[0].points
        left, right = (points[side * points.real > 250].imag.max() for side in (-1, 1))
        return right - left, {part.donor for part in made.origin.parts}

    assert "吞" in rise_and_donors(0)[1]
    assert abs(rise_and_donors(0.085)[0]) < 5


@pytest.mark.parametrize("character", "骨過草亮令")
def test_one_regions_form_is_not_the_others(character):
    mainland, taiwan = (
        Component.of(glyph := Dissection.of(framed(font, character)), glyph.whole)
        for font in (SONG, Font("bundled:song-tc"))
    )
    assert mainland.same_as(mainland) and not mainland.same_as(taiwan)


def test_strokes_come_apart_where_one_ends_on_another_but_not_where_they_cross():
    cross = Dissection.of(boxes((-300, -20, 300, 20), (-20, -300, 20, 300)))
    tee = Dissection.of(boxes((-300, 200, 300, 240), (-20, -300, 20, 220)))
    assert (len(cross.sizes), len(tee.sizes)) == (1, 2)
    bar, stem = sorted((tee.take(1), tee.take(2)), key=lambda part: len(part.ends))
    assert (bar.shape.areas.sum(), stem.shape.areas.sum()) == pytest.approx((600 * 40, 500 * 40))

    def under_the_bar(drop):
        return joined(evolve(stem, shape=stem.shape.moved(1 + 1j, -1j * drop)), bar.shape)

    assert Shape.drawn_by(Shape.together([under_the_bar(25), bar.shape]).draw).topology == (1, 0)
    assert under_the_bar(120) is None


def test_stem_weight_comes_back_after_scaling():
    shape = boxes((-300, -15, 300, 15), (-30, -300, 30, 300)).moved(0.7 + 1.2j, 0)
    assert stem_widths(shape.sampled()[0], 40) == pytest.approx(42 + 36j, abs=0.5)
    restored = emboldened(shape, 18 - 6j)
    assert stem_widths(restored.sampled()[0], 40) == pytest.approx(60 + 30j, abs=0.5)


def test_source_strokes_get_no_more_ink_than_the_network_gave_the_glyph():
    bars = [(-300, y, 300, y + 40) for y in (-150, -50, 50, 150)]
    fused = boxes((-300, -150, 300, -30), (-300, 60, 300, 180))
    draft = Draft(Analysis.of(boxes(*bars)), Layout(), fused, [])
    assert draft.moved_source.shape.areas.sum() < 1.1 * fused.areas.sum()
    assert Shape.drawn_by(draft.moved_source.shape.draw).topology == (4, 0)


def test_the_check_finds_lost_and_extra_strokes():
    def faults(wanted, built):
        draft = Draft(Analysis.of(framed(SANS, wanted)), Layout(), framed(SANS, wanted), [])
        return [fault for fault, _ in faults_of(framed(SANS, built), draft, [])]

    assert (faults("犬", "犬"), faults("犬", "大"), faults("大", "犬")) == (
        [],
        ["lost stroke"],
        ["extra stroke"],
    )


def test_soft_ends_are_redrawn_with_the_designers():
    def soft(pen):
        pen.moveTo((-280, -20))
        pen.lineTo((280, -20))
        pen.curveTo((307, -20), (307, 20), (280, 20))
        pen.lineTo((-280, 20))
        pen.curveTo((-307, 20), (-307, -20), (-280, -20))
        pen.closePath()

    retouch = Retoucher([boxes((-280, 100, 290, 140)), boxes((0, 0, 40, 500))])
    redrawn = retouch(Dissection.of(Shape.drawn_by(soft)).take(1)).shape
    redrawn.draw(bounds := ControlBoundsPen(None))
    assert redrawn.degrees.tolist() == [1] * 4
    assert bounds.bounds == pytest.approx((-300, -20, 300, 20), abs=10)


def test_the_cheapest_cover_holds_each_piece_once():
    costs = {0b001: 5, 0b010: 5, 0b100: 5, 0b011: 4, 0b110: 3, 0b111: 9}
    assert sorted(cheapest_cover(costs, [1, 1, 1])) == [0b001, 0b110]


def test_the_plan_starts_with_the_glyph_that_completes_most_others():
    first, built = next(plan(SANS, "河湖材村何估", "永凹唱呵咕"))
    assert first in "唱呵咕" and built >= 1


def test_a_flow_moves_points_against_its_direction():
    layout = Layout(flow=np.full((8, 8), 30 - 10j))
    assert layout(np.array([100 + 50j])) == pytest.approx([70 + 60j])


def test_font_units_survive_the_frame():
    box = frame_box(SANS, "一")
    outline = outline_of(SANS, "一")
    again = finished(in_frame(outline.draw, box), box, quadratic=False)
    assert set(again.contours[0]) == set(outline.contours[0])


def test_one_stray_quadratic_curve_does_not_make_a_cubic_font_quadratic(monkeypatch):
    cubic = Font("bundled:noto-sans-sc")
    monkeypatch.setattr(
        "glyphforge.apps.fonts.parts.composer.framed",
        lambda font, character: framed(SANS if character == DRAWN[0] else font, character),
    )
    assert not next(candidates(cubic, SANS, DRAWN, "柯")).outline.quadratic

import json

import pytest
from tiny import write_folder


def test_scores_by_stroke_count_show_where_the_errors_are(tmp_path, cli):
    simple, dense = "一二人山", "暮群赢警"
    write_folder(tmp_path / "made", simple)
    write_folder(tmp_path / "made", dense, font="bundled:noto-sans-sc")
    arguments = ("evaluate", tmp_path / "made", "--target", "bundled:kai", "--by-strokes")
    status, printed, _ = cli(*arguments, "--metric", "l1", "--json")
    (result,) = json.loads(printed)
    bands = result["by_strokes"]
    assert status == 0 and {name: each["texts"] for name, each in bands.items()} == {
        "1-7": 4,
        "12+": 4,
    }
    assert bands["1-7"]["l1"] < bands["12+"]["l1"]
    assert result["metrics"]["l1"] == pytest.approx(
        (bands["1-7"]["l1"] + bands["12+"]["l1"]) / 2, abs=1e-5
    )
    assert "12+ strokes (4)" in cli(*arguments, "--metric", "l1")[1]

import numpy as np
from tiny import read_output
from written_lines import random_lines, write_lines

from glyphforge import segment
from glyphforge.text.arabic import ligatures


def test_lines_with_letters_that_no_table_knows_are_cut_by_alignment(tmp_path):
    texts = [f"{line} ړ" for line in random_lines(64, seed=0, letters="اټسمهړو")]
    result = segment(write_lines(tmp_path / "scans", texts), tmp_path / "out", reader_steps=200)
    assert result.transcribed_ligatures == sum(len(ligatures(text)) for text in texts)
    assert result.ligatures > 0.6 * result.transcribed_ligatures
    # Printed ligatures of one text have one shape, whatever line they come from.
    shapes = {}
    for row in read_output(tmp_path / "out"):
        assert row["text"] in ligatures(texts[int(row["source"][:3])])
        shapes.setdefault(row["text"], []).append(row["pixels"].shape)
    odd = [
        (abs(np.log(each / np.median(each, axis=0))) > 0.25).any(axis=1) for each in shapes.values()
    ]
    assert np.concatenate(odd).mean() < 0.03

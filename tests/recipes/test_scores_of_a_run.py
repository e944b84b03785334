import json

import pytest


def test_the_commands_repeat_what_stage_5_found(undisturbed, sedkit):
    dev, reference = undisturbed / "exp/tiny/dev", undisturbed / "downloads/corpus/dev.tsv"
    stage = json.loads((dev / "score.json").read_bytes())
    psds = json.loads(sedkit("score", "psds", reference, dev / "scores.scp", "--json")[1])
    for label, figures in stage["psds_classes"].items():
        assert psds["psds_classes"][label] == pytest.approx(figures)
    (system,) = json.loads(sedkit("compare", reference, dev / "events.tsv", "--json")[1])["systems"]
    assert system["f1"]["segment"]["macro_f1"] == pytest.approx(stage["segment"]["macro_f1"])
    low, high = stage["intervals"]["segment"]["macro_f1"]
    assert system["intervals"]["segment"]["macro_f1"] == pytest.approx([low, high], abs=0.03)
    untimed = stage["whole_clip"]["segment"]["macro_f1"]
    cells = f"({100 * low:.1f} to {100 * high:.1f}) | {100 * untimed:.1f} |"
    assert cells in (undisturbed / "exp/RESULTS.md").read_text()

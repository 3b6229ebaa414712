"""An audit goes out as a frame and comes back."""

import pandas as pd
import textjoin


def test_the_answers_of_a_frame_give_the_findings(tmp_path):
    rows = pd.read_csv("examples/vendors.csv")
    cluster = textjoin.run(rows, on="name").set_index("id").cluster_id
    pairs = textjoin.audit(rows, on="name", size=60)
    assert len(pairs) == 60
    assert "score" not in pairs
    agree = [cluster[int(a)] == cluster[int(b)] for a, b in zip(pairs.left_id, pairs.right_id, strict=True)]
    pairs["verdict"] = ["same" if is_same else "different" for is_same in agree]
    findings = textjoin.audit(rows, on="name", answers=pairs, report=tmp_path / "audit.html")
    assert findings["answers"] == 60
    assert findings["precision"]["low"] > 0.7
    assert "How good is this result?" in (tmp_path / "audit.html").read_text()

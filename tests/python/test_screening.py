"""Several candidates for each query, a model in a file, and matching by meaning."""

import os

import pandas as pd
import pytest
import textjoin


def test_candidates_of_frames_and_of_a_stored_list(tmp_path):
    listed = pd.DataFrame({"id": [1, 2, 3], "name": ["Tarn Foods", "Tarn Fuels", "Orla Tools"]})
    typed = pd.DataFrame({"id": [7], "name": ["Tarn Food"]})
    found = textjoin.match(typed, listed, on="name", emit="candidates", top=2)
    assert found[["id", "match_id", "rank"]].to_numpy().tolist() == [[7, 1, 1], [7, 2, 2]]

    (tmp_path / "list.db").touch()
    url = f"sqlite://{tmp_path / 'list.db'}"
    textjoin.run(listed, on="name", unique="rows", into="screened", url=url)
    with textjoin.Stored("screened", url=url, top=2, emit="candidates") as stored:
        assert stored.lookup(typed).match_text.tolist() == ["Tarn Foods", "Tarn Fuels"]


def test_a_saved_model_repeats_its_run(tmp_path):
    rows = pd.read_csv("examples/vendors.csv")
    fitted = textjoin.run(rows, emit="pairs", save_model=tmp_path / "vendors.json")
    assert len(fitted) > 0
    pd.testing.assert_frame_equal(textjoin.run(rows, emit="pairs", model=tmp_path / "vendors.json"), fitted)


@pytest.mark.skipif("TEXTJOIN_TEST_MEANING" not in os.environ, reason="it downloads a model")
def test_meaning_matches_a_translation():
    listed = pd.DataFrame({"id": [1, 2, 3, 4], "name": ["Germany", "Japan", "Egypt", "Brazil"]})
    typed = pd.DataFrame({"id": [7], "name": ["Deutschland"]})
    assert textjoin.match(typed, listed, on="name", meaning=True).match_text.tolist() == ["Germany"]

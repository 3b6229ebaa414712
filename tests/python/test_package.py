"""Tests the installed wheel. docs/testing.md says how to run them."""

import csv
import datetime
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import arro3.core
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import textjoin

ROOT = Path(__file__).parents[2]
NAMES = ["Tarn Foods", "Orla Tools", "TARN FOODS."]


@pytest.fixture(autouse=True)
def in_a_copy_of_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def command(words):
    return subprocess.run(
        [Path(sys.executable).with_name("textjoin"), *words.split()], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})  # noqa: S102


def test_the_calls_beside_other_libraries_run():
    calls = re.findall(r"\| `(textjoin\.\w+\(.*\))` \|$", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    people = pd.DataFrame({"first": ["Ann", "Ann"], "last": ["Lee", "Lee"], "born": [1970, 1970], "city": ["York"] * 2})
    names = {"textjoin": textjoin, "names": pd.Series(NAMES), "listed": NAMES[:2], "people": people}
    assert [len(eval(call, names)) for call in calls] == [1, 3, 3, 3, 2]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, lambda path: pl.read_csv(path).to_arrow()])
def test_a_frame_gives_its_own_kind_and_the_commands_result(read):
    frame = read("examples/vendors.csv")
    result = textjoin.run(frame, on="name", attributes=["city"])
    assert type(result) is type(frame)
    written = list(csv.DictReader(command("run examples/vendors.csv --on name --attributes city").stdout.splitlines()))
    assert len(written) == 40
    for column in ("id", "cluster_id"):
        assert pa.table(result)[column].to_pylist() == [int(row[column]) for row in written]


def test_the_command_passes_its_status_on():
    assert command("run examples/vendors.csv --on nmae").returncode == 2


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([2**60 + 1, 5, 7]),
        pd.Index(["007", "7", "a"], name="code"),
        pd.date_range("2020-01-01", periods=3),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    ],
)
def test_an_index_is_the_key(index):
    result = textjoin.run(pd.DataFrame({"name": NAMES}, index=index))
    cluster = dict(zip(result["id"], result["cluster_id"], strict=True))
    assert cluster[index[0]] == cluster[index[2]] != cluster[index[1]]


def test_missing_values_are_empty_and_kept_columns_keep_their_types():
    frame = pd.DataFrame(
        {
            "name": pd.Series([*NAMES, None, float("nan"), pd.NA, pd.NA], dtype=object),
            "kind": pd.Categorical(["a", "b", "a", None, "b", "b", "b"]),
            "seen": pd.to_datetime(["2020-02-29", *[None] * 6]),
            "tags": [["x"], {"y": 1}, *[None] * 5],
        }
    )
    result = textjoin.run(frame, on="name", keep="*", attributes=["kind", "seen", "tags"]).set_index("id").sort_index()
    assert result.cluster_id.nunique() == 6
    assert (result.kind.dtype, result.seen.dtype) == (frame.kind.dtype, frame.seen.dtype)
    assert list(result.tags[:2]) == [["x"], {"y": 1}]


def test_merged_rows_have_types():
    days = [datetime.date(2020, 1, day) for day in (1, 2, 3)]
    frame = pl.DataFrame({"name": NAMES, "spend": [1, 2, 3], "seen": days})
    merged = textjoin.run(frame, on="name", emit="golden", merge={"spend": "sum", "seen": "max"})
    assert merged.select("size", "spend", "seen").rows() == [(2, 4, days[2]), (1, 2, days[1])]


def test_an_arrow_stream_and_a_list_need_no_frame_library():
    stream = arro3.core.RecordBatchReader.from_arrow(pa.table({"id": [4, 5, 6], "name": NAMES}))
    assert [(row["left_id"], row["right_id"]) for row in textjoin.join(stream)] == [(4, 6)]
    script = f"import sys, textjoin; textjoin.run({NAMES}); print({{'pandas', 'polars', 'pyarrow'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_errors_and_warnings_are_pythons():
    with pytest.raises(textjoin.UsageError, match="threshold"):
        textjoin.run(NAMES, treshold=0.5)
    with pytest.raises(textjoin.FailedError, match="7"):
        textjoin.run([{"id": 7, "name": name} for name in NAMES])
    with pytest.raises(textjoin.RefusedError, match="max.pairs"):
        textjoin.join(NAMES * 3, max_pairs=1)
    with pytest.warns(textjoin.TextjoinWarning, match="merge is ignored") as caught:
        textjoin.run("examples/vendors.csv", on="name", merge={"name": "longest"})
    assert caught[0].filename == __file__


def test_results_show_in_a_notebook_and_text_stays_text():
    result = textjoin.run(["<img src=x> Foods", "<img src=x> FOODS", "Orla"])
    for shown in (result, textjoin.summary(result), textjoin.report(result)):
        assert "<img" not in shown._repr_html_()
    assert "&lt;img" in result._repr_html_()
    assert textjoin.report(result).lower().startswith("<!doctype html>")


def test_explain_and_evaluate():
    assert "Tarn Foods" in str(textjoin.explain(NAMES, left=0, right=2))
    truth = pd.DataFrame({"id": [0, 1, 2], "entity": ["a", "a", "a"]})
    measures = textjoin.evaluate(NAMES, truth=truth)
    assert (measures["precision"], measures["recall"]) == (1, pytest.approx(1 / 3))


def database_of(names):
    with sqlite3.connect("shop.db") as db:
        db.execute("CREATE TABLE vendors (id INTEGER PRIMARY KEY, name TEXT)")
        db.executemany("INSERT INTO vendors (name) VALUES (?)", [(name,) for name in names])
    return db


def test_a_stored_result_is_looked_up():
    database_of(NAMES)
    textjoin.run("vendors", url="sqlite://shop.db", on="name", into="found")
    with textjoin.Stored("found", url="sqlite://shop.db") as stored:
        assert stored.lookup("orla tools")[0]["match_id"] == "2"
        assert "Tarn Foods" in str(stored.explain(1, 3))


def test_whole_records_are_looked_up_by_their_blocks_and_come_back_as_they_were_given(tmp_path):
    sqlite3.connect("shop.db").close()
    listed = [{"id": 1, "name": "Orla Tools", "land": "IE"}, {"id": 2, "name": "Orla Tools", "land": "UK"}]
    textjoin.run(listed, on="name", block="land", url="sqlite://shop.db", into="found")
    with textjoin.Stored("found", url="sqlite://shop.db") as stored:
        assert [row["match_id"] for row in stored.lookup({"name": "ORLA TOOLS", "land": "uk"})] == ["2"]
        new = pd.DataFrame({"name": ["Orla Tools", "Orla Tools"], "land": ["FR", "IE"]}, index=[70, 80])
        found = stored.lookup(new)
        assert (found["id"].tolist(), found["match_id"].fillna("").tolist()) == ([70, 80], ["", "1"])
        assert stored.lookup(pl.from_dicts(listed))["id"].to_list() == [1, 2]
        new.to_csv(tmp_path / "new.csv")
        assert [row["match_id"] for row in stored.lookup(tmp_path / "new.csv")] == [None, "1"]
        with pytest.raises(textjoin.UsageError, match='no column "land"'):
            stored.lookup({"name": "Orla Tools"})


def test_ctrl_c_stops_a_run_that_shows_its_progress(monkeypatch):
    letters = random.Random(1)
    db = database_of("".join(letters.choices("abcdef ", k=40)) for _ in range(30_000))
    shown, raised = [], threading.Event()

    def interrupt(text):
        shown.append(text)
        if not raised.is_set():
            raised.set()
            threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT)).start()

    # A shell starts a background job with Ctrl-C ignored, and Python then leaves it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr(sys.stderr, "write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        textjoin.run("vendors", url="sqlite://shop.db", on="name", into="found", phi=0.3)
    assert "textjoin:" in shown[0]
    assert db.execute("SELECT name FROM sqlite_master").fetchall() == [("vendors",)]


def test_no_output_replaces_an_input_and_a_replaced_file_keeps_its_mode():
    db = database_of(NAMES)
    for key in ("output", "summary", "report"):
        with pytest.raises(textjoin.UsageError, match="would replace"):
            textjoin.run("vendors", url="sqlite://shop.db", on="name", **{key: "shop.db"})
        Path("own.csv").touch(0o600)
        textjoin.run(NAMES, **{key: "own.csv"})
        assert (Path("own.csv").stat().st_mode & 0o777, Path("own.csv").stat().st_size > 0) == (0o600, True)
    assert db.execute("SELECT count(*) FROM vendors").fetchone() == (3,)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_works_and_leaves_its_parents_connection_alone():
    database_of(NAMES)
    textjoin.run("vendors", url="sqlite://shop.db", on="name", into="found")
    stored = textjoin.Stored("found", url="sqlite://shop.db")
    expected = textjoin.run(NAMES * 500), stored.lookup("orla tools")
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit((textjoin.run(NAMES * 500), stored.lookup("orla tools")) != expected)
    assert os.waitpid(child, 0)[1] == 0
    assert stored.lookup("orla tools") == expected[1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux spills")
def test_a_job_that_spills_gives_the_same_rows_and_so_does_a_forked_child():
    script = """if True:
        import os, random, textjoin
        rng = random.Random(0)
        names = ["".join(rng.choices("abcdefgh ", k=12)) for _ in range(3000)]
        expected = textjoin.run(names)
        assert textjoin.run(names, memory="10MB") == expected
        assert any("(deleted)" in line and " rw-s " in line for line in open("/proc/self/maps"))
        if not (child := os.fork()):
            os._exit(textjoin.run(names, memory="10MB") != expected)
        assert os.waitpid(child, 0)[1] == 0 and textjoin.run(names, memory="10MB") == expected
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_frames_need_no_keyword_and_init_gives_those_that_repeat_the_run():
    examples = Path(__file__).parents[2] / "examples"
    crm, billing = (pd.read_csv(examples / f"{name}.csv") for name in ("crm", "billing"))
    clusters = textjoin.run(crm)
    assert clusters[clusters.cluster_id == 1].id.tolist() == ["C-101", "C-110"]
    assert textjoin.init(crm)["on"] == ["first", "last"]
    for frames in ([crm], [crm, billing], [crm.drop(columns="Customer No"), billing]):
        merged = textjoin.run(*frames, emit="golden", lineage=True)
        assert merged.equals(textjoin.run(*frames, emit="golden", lineage=True, **textjoin.init(*frames)))
    close = textjoin.run(billing, on="full_name", rename={"spend": "amount"}, within={"amount": "10%"})
    assert close.cluster_id.is_unique

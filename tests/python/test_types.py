"""Ids and kept columns of each kind of frame reach each output with the values that they had."""

import datetime as dt
import random
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import textjoin

NAMES = ["Tarn Foods", "Orla Tools", "TARN FOODS."]
ROWS = 12


def table_of_every_type(seed):
    draw = random.Random(seed)

    def moment():
        return dt.datetime(1950, 1, 1) + dt.timedelta(seconds=draw.randrange(3 * 10**9))

    def text():
        return draw.choice(["1.10", "02134", "true", "4006381333931", "=1+1", "+44 20 7946 0321", "é" * 20])

    makers = {
        pa.int8(): lambda: draw.randrange(-128, 128),
        pa.int64(): lambda: draw.randrange(-(2**63), 2**63),
        pa.uint64(): lambda: draw.randrange(2**64),
        pa.float32(): lambda: draw.randrange(1000) / 8,
        pa.float64(): lambda: draw.randrange(10**9) / 1000,
        pa.bool_(): lambda: draw.random() < 0.5,
        pa.decimal128(12, 4): lambda: Decimal(draw.randrange(-(10**9), 10**9)).scaleb(-4),
        pa.decimal128(38, 2): lambda: Decimal(f"{draw.randrange(-(10**35), 10**35)}.10"),
        pa.string(): text,
        pa.string_view(): text,
        pa.dictionary(pa.int32(), pa.string()): text,
        pa.binary(): lambda: draw.randbytes(5),
        pa.date32(): lambda: moment().date(),
        pa.time64("us"): lambda: moment().time(),
        pa.timestamp("us"): moment,
        pa.timestamp("us", "Europe/Paris"): lambda: moment().replace(tzinfo=dt.timezone.utc),
        pa.duration("us"): lambda: dt.timedelta(seconds=draw.randrange(10**6)),
        pa.list_(pa.int32()): lambda: draw.sample(range(9), 2),
        pa.struct({"a": pa.int32(), "b": pa.string()}): lambda: {"a": draw.randrange(9), "b": text()},
        pa.map_(pa.string(), pa.int32()): lambda: [(text(), draw.randrange(9))],
    }
    columns = {"id": list(range(ROWS + 2)), "name": [f"{draw.randbytes(8).hex()} Ltd" for _ in range(ROWS + 2)]}
    for place, (of, make) in enumerate(makers.items()):
        columns[f"c{place}"] = pa.array([None if row % 5 == 4 else make() for row in range(ROWS + 2)], of)
    # A slice has an offset into its buffers.
    return pa.table(columns).slice(2)


KINDS = {
    "pyarrow": lambda table: table,
    "polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(),
    "pandas on Arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "duckdb": duckdb.from_arrow,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_every_type_reaches_a_frame_and_parquet(kind, seed, tmp_path):
    frame = KINDS[kind](table_of_every_type(seed))
    result = textjoin.run(frame, on="name", keep="*", output=tmp_path / "out.parquet")
    assert type(result) is type(frame)
    kept = [name for name in pa.table(frame).column_names if name[0] == "c"] if kind != "pandas" else frame.columns[2:]
    if kind.startswith("pandas"):
        assert list(result["id"]) == list(frame["id"])
        assert list(result[kept].dtypes) == list(frame[kept].dtypes)
        assert [repr(list(result[name])) for name in kept] == [repr(list(frame[name])) for name in kept]
    else:
        assert pa.table(result).select(["id", *kept]) == pa.table(frame).select(["id", *kept])
    if kind != "pandas":
        given, written = pa.table(frame), pq.read_table(tmp_path / "out.parquet")
        for name in kept:
            # Parquet has no type for DuckDB's intervals.
            if pa.types.is_interval(given[name].type):
                assert "hours" in written[name][0].as_py()
            else:
                assert written[name].to_pylist() == given[name].to_pylist()


@pytest.mark.parametrize("kind", [*KINDS, "rows"])
def test_plain_types_reach_excel_and_parquet(kind, tmp_path):
    row = {"text": "1.10", "flag": True, "amount": Decimal("-84.50"), "day": dt.date(2020, 2, 29), "count": 7}
    rows = [{"name": "Tarn Foods", **{f"own_{name}": value for name, value in row.items()}}]
    frame = KINDS[kind](pa.Table.from_pylist(rows)) if kind in KINDS else rows
    for suffix in ("xlsx", "parquet"):
        textjoin.run(frame, on="name", keep=list(rows[0])[1:], output=tmp_path / f"out.{suffix}")
    assert list(pq.read_table(tmp_path / "out.parquet").to_pylist()[0].values())[4:] == list(row.values())
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1][4:]
    assert cells == ("1.10", True, -84.5, dt.datetime(2020, 2, 29), 7)


def test_a_file_gives_typed_values_without_a_frame(tmp_path):
    table = table_of_every_type(0).append_column("key", pa.array([uuid.UUID(int=row) for row in range(ROWS)]))
    pq.write_table(table, tmp_path / "in.parquet")
    result = textjoin.run(tmp_path / "in.parquet", on="name", keep="*")
    assert [{name: row[name] for name in table.column_names} for row in result] == table.to_pylist()


def test_objects_come_back_as_they_are():
    objects = [np.array([1, 2]), [1, "1"], object()]
    frame = pd.DataFrame({"name": NAMES, "own": objects, "month": pd.period_range("2020-01", periods=3, freq="M")})
    result = textjoin.run(frame, on="name", keep=["own", "month"]).sort_values("id")
    assert all(back is given for back, given in zip(result.own, objects, strict=True))
    assert list(result.month) == list(frame.month)
    polars = pl.DataFrame({"name": NAMES, "own": pl.Series(objects, dtype=pl.Object)})
    assert textjoin.run(polars, on="name", keep="own")["own"][1] is objects[2]


def test_the_nulls_of_an_array_are_empty():
    assert textjoin.run(pa.array([None, "Tarn Foods", None]))["cluster_id"].to_pylist() == [1, 2, 3]


def test_a_column_called_index_and_a_named_index_are_kept():
    frame = pd.DataFrame({"name": NAMES, "index": [7, 8, 9]})
    assert list(textjoin.run(frame, on="name", keep="*").sort_values("id")["index"]) == [7, 8, 9]
    frame = pd.DataFrame({"id": [1, 2, 3], "name": NAMES}, index=pd.Index(list("abc"), name="code"))
    assert list(textjoin.run(frame, on="name", keep="*").sort_values("id")["code"]) == list("abc")


def test_a_missing_match_does_not_round_the_other_ids():
    listed = pd.DataFrame({"id": [2**60 + 1], "name": ["Tarn Foods"], "open": [True]})
    result = textjoin.match(pd.DataFrame({"name": NAMES[:2]}), listed, on="name", keep="*")
    assert (result.match_id[0], result.match_open[0]) == (2**60 + 1, True)
    assert result.match_id.isna().tolist() == [False, True]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_the_clusters_of_the_file(kind, request):
    path = request.config.rootpath / "examples/vendors.csv"
    expected = [row["cluster_id"] for row in textjoin.run(path, on="name", attributes="city")]
    result = textjoin.run(KINDS[kind](pl.read_csv(path).to_arrow()), on="name", attributes="city")
    assert pa.table(result)["cluster_id"].to_pylist() == expected

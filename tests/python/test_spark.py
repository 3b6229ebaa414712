"""Spark frames, in a classic session and over Spark Connect. They need pyspark, and the cluster of scripts/test-spark."""

import csv
import datetime
import os
from pathlib import Path

import pytest
import textjoin

URL = os.environ.get("TEXTJOIN_TEST_SPARK_URL")
pytestmark = pytest.mark.skipif(not URL, reason="TEXTJOIN_TEST_SPARK_URL is not set")


@pytest.fixture(params=["classic", "connect"])
def spark(request, tmp_path):
    from pyspark.sql import SparkSession

    builder = SparkSession.Builder()
    if request.param == "classic":
        builder = builder.master("local[2]").config("spark.sql.warehouse.dir", str(tmp_path))
        builder = builder.config("spark.ui.enabled", "false").config("spark.driver.bindAddress", "127.0.0.1")
    session = (builder.remote(URL) if request.param == "connect" else builder).getOrCreate()
    yield session
    session.stop()


def test_a_spark_frame_gives_a_spark_frame_and_leaves_the_session_as_it_was(spark):
    with (Path(__file__).parents[2] / "examples/vendors.csv").open() as file:
        rows = [
            {"id": int(row["id"]), "name": row["name"], "since": datetime.date(2020, 1, 1 + int(row["id"]) % 28)}
            for row in csv.DictReader(file)
        ]
    frame = spark.createDataFrame(rows, "id BIGINT, name STRING, since DATE").cache()
    before = spark.sql("SHOW TABLES").collect(), spark.conf.get("spark.sql.autoBroadcastJoinThreshold")
    result = textjoin.run(frame, on="name", keep="since")
    assert (spark.sql("SHOW TABLES").collect(), spark.conf.get("spark.sql.autoBroadcastJoinThreshold")) == before
    assert frame.storageLevel.useMemory
    assert [row.asDict() for row in result.collect()] == list(textjoin.run(rows, on="name", keep="since"))
    assert textjoin.summary(result)["clustering"]["clusters"] < len(rows)
    for call, message in [
        (lambda: textjoin.join(frame), "only run, match and init"),
        (lambda: textjoin.run(frame, rows), "only with other Spark frames"),
        (lambda: textjoin.run(frame.select("name"), on="name"), "Name a key"),
    ]:
        with pytest.raises(textjoin.UsageError, match=message):
            call()

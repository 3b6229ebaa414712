"""Lends a job the session of some Spark frames, whose rows then stay on the cluster."""

import contextlib
import os
import re
import sys
import uuid
from collections.abc import Iterator
from typing import Any

from . import _native
from ._errors import UsageError


def is_frame(data: Any) -> bool:
    return "pyspark.sql" in sys.modules and isinstance(data, sys.modules["pyspark.sql"].DataFrame)


class Session:
    def __init__(self, spark: Any) -> None:
        self.spark = spark
        # What each setting was before the job changed it.
        self.settings: dict[str, str | None] = {}

    def sql(self, statement: str) -> list[list[str | None]]:
        for key in re.findall(r"^SET (\S+) =", statement, re.MULTILINE):
            self.settings.setdefault(key, self.spark.conf.get(key, None))
        rows = self.spark.sql(statement).collect()
        return [[None if cell is None else str(cell) for cell in row] for row in rows]


@contextlib.contextmanager
def tables(frames: list[Any]) -> Iterator[list[_native.SparkTable]]:
    """The frames as tables for a job. The session is left as it was found."""
    if not all(map(is_frame, frames)):
        raise UsageError("a Spark frame goes only with other Spark frames. Make one of each source with spark.read")
    session, names = Session(frames[0].sparkSession), [f"textjoin_{uuid.uuid4().hex}" for _ in frames]
    pythons = [os.environ.get("PYSPARK_PYTHON"), sys.executable, "python3"]
    try:
        # Otherwise Spark would replace a ${name} in the user's names.
        session.sql("SET spark.sql.variable.substitute = false")
        for frame, name in zip(frames, names, strict=True):
            # Dropping the view of the frame itself would take that out of the cache.
            frame.where("TRUE").createTempView(name)
        yield _native.spark_tables(session, [[python, "-m", "textjoin"] for python in pythons if python], names)
    finally:
        for name in names:
            session.spark.catalog.dropTempView(name)
        for key, value in session.settings.items():
            if value is None:
                session.spark.conf.unset(key)
            else:
                session.spark.conf.set(key, value)

"""A simulated reviewer, who answers the questions of `textjoin review` from a set's labels, or times its answers."""

import json
import random
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from labelled import Job, Row, read_rows

ROUNDS, ANSWERS_A_ROUND = 5, 10
# A source and an id.
Name = tuple[str, str]
Answers = dict[tuple[Name, Name], bool]
# The server is on loopback, so no proxy of the environment may be asked.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Page:
    """What the review page can ask of its server."""

    def __init__(self, url: str) -> None:
        self.url = url

    def fetch(self, path: str, body: bytes | None = None) -> bytes:
        with OPENER.open(self.url.replace("/?", f"/{path}?"), body) as response:
            return bytes(response.read())

    def ask(self, what: str, **details: object) -> Any:
        return json.loads(self.fetch("ask", json.dumps({"ask": what, **details}).encode()))["answer"]


@contextmanager
def review(textjoin: str, arguments: list[str]) -> Iterator[Page]:
    with subprocess.Popen([textjoin, "review", "--quiet", *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip() if server.stdout else ""
            if not url:
                raise SystemExit(f"textjoin review {' '.join(arguments)} failed")
            yield Page(url)
        finally:
            server.terminate()


def answer_questions(page: Page, judge: Callable[[Row], bool | None]) -> Answers:
    """Answers in rounds, and refits after each. A pair that the labels do not judge is skipped."""
    answers: Answers = {}
    for done in range(ROUNDS):
        for question in page.ask("questions", count=10 * ANSWERS_A_ROUND):
            left, right = ((row["cells"][0], row["cells"][1]) for row in question["rows"])
            is_same = judge(
                {"left_source": left[0], "left_id": left[1], "right_source": right[0], "right_id": right[1]}
            )
            if is_same is None or len(answers) == (done + 1) * ANSWERS_A_ROUND:
                continue
            try:
                page.ask("mark", marks=[{"left": left, "right": right, "is_same": is_same}])
                answers[left, right] = is_same
            except urllib.error.HTTPError as error:
                # The labels may break the job's own rule, and the page then refuses the verdict.
                if b"contradicts" not in error.read():
                    raise
        page.ask("refit")
    return answers


def f1_of_other_pairs(measures: dict[str, float], clusters: Path, answers: Answers) -> float:
    """The F1 of a result without the pairs that were asked, from the counts that `eval` gives for all pairs."""
    cluster = {(row["source"], row["id"]): row["cluster_id"] for row in read_rows(clusters)}
    found = [is_same for (left, right), is_same in answers.items() if cluster[left] == cluster[right]]
    pairs = measures["found_pairs"] - len(found) + measures["true_pairs"] - sum(answers.values())
    return 2 * (measures["correct_pairs"] - sum(found)) / pairs if pairs else 1.0


def teach(textjoin: str, job: Job, overrides: Path) -> Answers:
    with review(textjoin, [*job.arguments(), "--overrides", str(overrides)]) as page:
        return answer_questions(page, job.judge())


def milliseconds(textjoin: str, file: Path, names: list[str]) -> dict[str, list[float]]:
    """The times of each kind of request on a file of names."""
    rng = random.Random(0)
    times: dict[str, list[float]] = {}
    with review(textjoin, [str(file), "--on", "name", "--overrides", str(file.with_name("verdicts.csv"))]) as page:

        def timed(kind: str, what: str, **details: object) -> Any:
            start = time.perf_counter()
            answer = page.ask(what, **details)
            times.setdefault(kind, []).append(1000 * (time.perf_counter() - start))
            return answer

        def overturn(kind: str, row: int) -> None:
            view = timed("Open a row", "cluster", row=row, filter="", count=50)
            for pair in (view["members"] or view["nearest"])[:1]:
                left, right = (shown["cells"] for shown in pair["rows"])
                timed(kind, "mark", marks=[{"left": left, "right": right, "is_same": not pair["is_together"]}])

        for name in [*rng.sample(names, 100), *"aeiou"]:
            for found in timed("Search", "search", query=name, count=50)["rows"][:1]:
                overturn("Verdict", found["number"])
        for largest in page.ask("largest", count=10)["rows"]:
            overturn("Verdict in one of the ten largest clusters", largest["number"])
        timed("Ten questions", "questions", count=10)
        timed("Preview of a threshold", "preview", threshold=0.6)
        timed("Refit", "refit")
    return times

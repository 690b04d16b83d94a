"""The count bolt, whose senders add up what they can before the grouping."""

import json
import random
from collections import Counter

import pytest


@pytest.mark.parametrize(
    "grouping",
    [
        {"grouping": "shuffle"},
        {"grouping": "global"},
        {"grouping": "fields", "fields": ["b"]},
        {"grouping": "fields", "fields": ["other"]},
        {"grouping": "partial_key", "fields": ["b", "a"]},
    ],
    ids=lambda grouping: "-".join([grouping["grouping"], *grouping.get("fields", [])]),
)
@pytest.mark.parametrize("keys", [50, 10**9], ids=["repeating", "unique"])
def test_totals_are_exact_under_any_grouping(outfall, tmp_path, local_lake, grouping, keys):
    choices = random.Random(keys)
    rows = [(str(choices.randrange(3)), f"{choices.randrange(keys):0300}") for _ in range(9000)]
    for part in range(3):
        (tmp_path / f"in{part}").write_text("".join(f"{part},{a},{b}\n" for a, b in rows[part::3]))
    parse = {"type": "csv", "columns": ["other", "a", "b"]}
    spouts = {f"in{n}": {"type": "files", "url": f"in{n}", "parse": parse} for n in range(3)}
    inputs = [{"from": name, **grouping} for name in spouts]
    bolts = {
        "counts": {"type": "count", "input": inputs, "by": ["a", "b"], "parallelism": 7},
        "lake": {"type": "files", "input": "counts", "url": local_lake, "parallelism": 1},
    }

    outfall.run("run", outfall.topology(spouts=spouts, bolts=bolts, memory="32MB"))

    landed = list(map(json.loads, local_lake.records()))
    totals = Counter()
    for row in landed:
        totals[row["a"], row["b"]] += row["count"]
    assert totals == Counter(rows)
    if grouping.get("fields") == ["b"] and keys == 50:
        assert len(landed) == len(totals)

"""Counts words through a fields grouping, one record at a time.

Each system goes through a file of sentences some number of times, from memory, and writes a line
`WORD COUNT` for each word that a counting task has seen.
"""

import random
import string
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

from ..measure import MB, Cost, RunError, last_stretch, whole_process
from ..model import CPU, OUTFALL, PEAK, SECONDS, SPEED, Entrant, Metric, Scenario, Target
from ..testbed import Output, Testbed, java
from .land_kafka import PEER_JVM, PEERS

SEED = 1
VOCABULARY = 50_000
SENTENCES = 100_000
SHARE = 1 / 16  # Of the benchmark's size.
STORM_SHARE = SHARE / 4

WORDS = Metric("M words/s", lambda run: run.output.records / 1e6 / run.cost.seconds, True)


@dataclass(frozen=True, kw_only=True)
class WordCount(Scenario):
    metrics = (SECONDS, WORDS, SPEED, CPU, PEAK)
    headline = WORDS

    counters: int = 2  # Outfall only.

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        sentences, once = _corpus(bed)
        size = sentences.stat().st_size
        share = STORM_SHARE if system == "storm" else SHARE
        passes = max(1, round(bed.megabytes * share * MB / size))
        counts = bed.scratch() / "counts"
        if system == OUTFALL:
            arguments = (sentences, passes, self.counters, counts)
            cost = whole_process([bed.program("word_count"), *map(str, arguments)], {})
        else:
            options = (*PEER_JVM, f"-Dparallelism={parallelism}")
            rehearsal = max(1, passes // 10)
            command = [
                *java(PEERS / system, *options, resources=PEERS / "conf"),
                f"{system.capitalize()}WordCount",
                *map(str, (sentences, counts, rehearsal, rehearsal, passes)),
            ]
            cost = last_stretch(command, {})
        # As lists, so that a word that reached two tasks is caught too.
        wanted = sorted(f"{word} {count * passes}" for word, count in once.items())
        if sorted(counts.read_text().splitlines()) != wanted:
            raise RunError(f"the counts are not those of {passes} passes through the sentences")
        return cost, Output(once.total() * passes, size * passes, 0, 0)


@cache
def _corpus(bed: Testbed) -> tuple[Path, Counter[str]]:
    """A file of sentences whose words follow Zipf's law, and how often it has each word."""
    rng = random.Random(SEED)
    vocabulary: dict[str, None] = {}
    while len(vocabulary) < VOCABULARY:
        # As in a language, the common words are the short ones.
        letters = rng.randint(2, 4) + len(vocabulary).bit_length() // 3
        vocabulary["".join(rng.choices(string.ascii_lowercase, k=letters))] = None
    words = list(vocabulary)
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    path = bed.scratch() / "sentences"
    counts: Counter[str] = Counter()
    # Line by line, since this process's peak memory is the least that its children can report.
    with path.open("w") as file:
        for _ in range(SENTENCES):
            sentence = rng.choices(words, cum_weights=weights, k=rng.randint(4, 16))
            counts.update(sentence)
            file.write(" ".join(sentence) + "\n")
    return path, counts


_STORM = Entrant("storm", (2,), once=True)

SCENARIOS = (
    WordCount(name="word-count", entrants=(Entrant("flink", (1, 2)), _STORM, Entrant(OUTFALL))),
    WordCount(name="350-tasks", entrants=(Entrant(OUTFALL),), counters=350),
)

TARGETS = (
    Target("Speed against Flink, word count", "word-count", WORDS, 3, {"flink": "word-count"}),
    Target("Speed against Storm, word count", "word-count", WORDS, 10, {"storm": "word-count"}),
    Target("Speed of 350 tasks against two", "350-tasks", WORDS, 0.75, {OUTFALL: "word-count"}),
)

"""The tables that the benchmark prints, in Markdown."""

from collections.abc import Sequence

from .model import METRICS, SPEED, Target
from .results import Results, Row

NOTES = """\
Figures are medians; a row with one run is a single measurement. A number after a system is its
parallelism. The servers' CPU is in seconds per GB too. MB and GB are powers of 1,024."""


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def label(system: str, parallelism: int | None) -> str:
    return f"{system} x{parallelism}" if parallelism else system


def report(results: Results, scenarios: Sequence[str], targets: Sequence[Target]) -> str:
    """`scenarios` gives the order of the rows."""
    rows = [row for name in scenarios for row in results.rows() if row.scenario == name]
    heads = ["scenario", "system", "runs", *(m.label for m in METRICS), "MB/s range"]
    verdicts = [_verdict(results, target) for target in targets]
    return "\n\n".join(
        [
            _table([heads, *map(_figures, rows)]),
            NOTES,
            _table([["target", "measured", "wanted", "verdict"], *verdicts]),
            *(f"FAILED: {f.system} in {f.scenario}: {f.error}" for f in results.failures),
        ]
    )


def _figures(row: Row) -> list[str]:
    speeds = sorted(map(SPEED.of, row.runs))
    return [
        *(row.scenario, label(row.system, row.parallelism), str(len(row.runs))),
        *(number(row.median(metric)) for metric in METRICS),
        f"{number(speeds[0])} to {number(speeds[-1])}" if len(speeds) > 1 else "",
    ]


def _verdict(results: Results, target: Target) -> list[str]:
    unit = "x" if target.against else f" {target.metric.label}"
    value = results.value(target)
    side = "at least" if target.metric.higher_is_better else "at most"
    measured = "" if value is None else number(value) + unit
    return [target.label, measured, f"{side} {target.bound:g}{unit}", results.verdict(target)]


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)

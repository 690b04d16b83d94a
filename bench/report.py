"""The tables that the benchmark prints, in Markdown."""

from collections.abc import Sequence

from .model import Scenario, Target
from .results import Results, Row

NOTES = """\
Figures are medians; a row with one run is a single measurement. A number after a system is its
parallelism. A broker's or a node's CPU is in seconds per GB too. MB and GB are powers of 1,024."""


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def label(system: str, parallelism: int | None) -> str:
    return f"{system} x{parallelism}" if parallelism else system


def report(results: Results, scenarios: Sequence[Scenario], targets: Sequence[Target]) -> str:
    """`scenarios` gives the order of the rows. Those with the same figures share a table."""
    tables: dict[tuple[str, ...], list[list[str]]] = {}
    for scenario in scenarios:
        labels = (*(m.label for m in scenario.metrics), f"{scenario.headline.label} range")
        rows = [_figures(scenario, row) for row in results.rows() if row.scenario == scenario.name]
        tables.setdefault(("scenario", "system", "runs", *labels), []).extend(rows)
    verdicts = [_verdict(results, target) for target in targets]
    return "\n\n".join(
        [
            *(_table([list(heads), *rows]) for heads, rows in tables.items() if rows),
            NOTES,
            _table([["target", "measured", "wanted", "verdict"], *verdicts]),
            *(f"FAILED: {f.system} in {f.scenario}: {f.error}" for f in results.failures),
        ]
    )


def _figures(scenario: Scenario, row: Row) -> list[str]:
    values = sorted(map(scenario.headline.of, row.runs))
    return [
        *(row.scenario, label(row.system, row.parallelism), str(len(row.runs))),
        *(number(row.median(metric)) for metric in scenario.metrics),
        f"{number(values[0])} to {number(values[-1])}" if len(values) > 1 else "",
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

"""Prints the chart of docs/performance.md, from the first table of that page."""

from pathlib import Path
from xml.sax.saxutils import escape

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
# The label of each bar, by its scenario and system.
BARS = {
    ("plain", "Outfall"): "Outfall",
    ("plain", "Java loop"): "Java loop",
    ("plain", "Flink"): "Flink",
    ("tenth", "Storm"): "Storm",
    ("tenth", "Flume"): "Flume",
    ("gzip", "Outfall"): "Outfall, gzip",
    ("gzip", "Flink"): "Flink, gzip",
}
PANELS = {"MB/s": "Speed, MB/s (more is better)", "Peak MB": "Peak memory, MB (less is better)"}
LABELS, PANEL, LONGEST_BAR, ROW, TOP = 110, 310, 240, 26, 40


def first_table() -> dict[tuple[str, str], dict[str, str]]:
    table = next(block for block in PAGE.read_text().split("\n\n") if block.startswith("|"))
    names, _, *rows = ([x.strip(" *`") for x in row.split("|")[1:-1]] for row in table.splitlines())
    found, scenario = {}, ""
    for row in rows:
        scenario = row[0] or scenario
        found[scenario, row[1]] = dict(zip(names, row, strict=True))
    return found


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def chart() -> str:
    table = first_table()
    width, height = LABELS + PANEL * len(PANELS), TOP + ROW * len(BARS) + 10
    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    for row, label in enumerate(BARS.values()):
        parts.append(text(LABELS - 10, TOP + ROW * row + 14, label, 'text-anchor="end"'))
    for panel, (column, title) in enumerate(PANELS.items()):
        left = LABELS + PANEL * panel
        figures = {bar: int(table[bar][column].replace(",", "")) for bar in BARS}
        parts.append(text(left, 24, title, 'font-weight="bold"'))
        for row, ((_, system), figure) in enumerate(figures.items()):
            top, length = TOP + ROW * row, LONGEST_BAR * figure / max(figures.values())
            fill = "#0b6fb8" if system == "Outfall" else "#a9b1ba"
            parts += [
                f'<rect x="{left}" y="{top}" width="{length:.0f}" height="18" fill="{fill}"/>',
                text(left + length + 6, top + 14, f"{figure:,}"),
            ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, *parts, "</svg>"])


if __name__ == "__main__":
    print(chart())

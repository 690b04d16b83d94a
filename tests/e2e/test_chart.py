"""The manual's chart shows the manual's figures."""

from chart import PAGE, chart


def test_the_chart_is_current():
    remedy = "python3 scripts/chart.py > docs/performance.svg"
    assert PAGE.with_suffix(".svg").read_text() == chart() + "\n", remedy

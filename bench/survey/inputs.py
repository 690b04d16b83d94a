"""The survey's inputs. Each is a folder that a shell script fills, and is kept for the next run.

A script runs in that folder, with $BYTES to aim at, $PERCENT of the full size, and its base as $IN.
"""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Input:
    name: str
    script: str
    base: Self | None = None
    megabytes: float = 200

    def cut_to(self, megabytes: float) -> "Input":
        script = (
            'f=$(cd "$IN"; ls); head -n $(($(head -c $BYTES "$IN"/$f | wc -l) + 1)) "$IN"/$f >$f'
        )
        return Input(self.name, script, self, megabytes)

    def packed(self, name: str, script: str) -> "Input":
        return replace(self, name=f"{self.name}, {name}", script=script, base=self)

    def landed(self, name: str, flags: str) -> "Input":
        return self.packed(name, f'outfall land "$IN" . {flags}')


def _rows(name: str, file: str, width: int, columns: str, options: str = "") -> Input:
    """Rows of about `width` bytes, made by DuckDB from their number `i`."""
    macros = (
        "CREATE MACRO r(i, salt, n) AS (hash(i * 1000 + salt) % n)::BIGINT;"
        "CREATE MACRO zipf(i, salt, n) AS pow(n, r(i, salt, 1000000) / 1e6)::BIGINT;"
        "CREATE MACRO word(k) AS left(md5(k::TEXT), 3 + k % 7);"
        "CREATE MACRO han(i, salt) AS chr((19968 + zipf(i, salt, 3000) * 6)::INT);"
    )
    if file.endswith(".txt"):
        options = "(FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\t')"
    rows = f"SELECT {columns} FROM range($BYTES // {width}) t(i)"
    return Input(name, f"duckdb <<END\n{macros} COPY ({rows}) TO '{file}' {options};\nEND")


_TIME = "strftime(TIMESTAMP '2026-03-01' + to_milliseconds(i * 20), '%Y-%m-%dT%H:%M:%SZ')"
_COLUMNS = f"""i id, {_TIME} "time", 'user' || zipf(i, 1, 1000000) skewed, md5(i::TEXT) "session",
    'shop' || r(i, 2, $PERCENT * 10) shop, [200, 200, 200, 302, 404, 500][1 + r(i, 3, 6)] status,
    r(i, 4, 100000) bytes, word(zipf(i, 5, 5000)) || ', ' || word(r(i, 6, 5000)) note"""
COLUMNS = ("id", "time", "skewed", "session", "shop", "status", "bytes", "note")

# Without --logs, these stand in for the real ones.
ACCESS = _rows(
    "access log",
    "a.txt",
    125,
    f"""concat_ws('.', 10, r(i, 1, 256), r(i, 2, 256), r(i, 3, 256)) || ' - - [' || {_TIME}
    || '] "GET /' || word(zipf(i, 4, 500)) || '/' || word(zipf(i, 5, 50000)) || '?page='
    || r(i, 6, 50) || ' HTTP/1.1" 200 ' || r(i, 7, 99999) || ' "Mozilla/5.0 (X11; Linux x86)"'""",
)
TINY = _rows("20-byte lines", "a.txt", 20, "printf('%019d', r(i, 1, 1000000000000))")
HUGE = Input(
    "1 MB lines", """(tr '\\n' ' ' <"$IN"/a.txt; echo) | fold -bw 1048575 >a.txt""", ACCESS
)
CHINESE = _rows(
    "Chinese text",
    "a.txt",
    64,
    "concat_ws(' ', " + ", ".join(f"han(i, {n}) || han(i, {n} + 50)" for n in range(9)) + ")",
).cut_to(100)
GBK = CHINESE.packed("GBK", 'iconv -f UTF-8 -t GBK "$IN"/a.txt >a.txt')
CSV = _rows("CSV", "a.csv", 110, _COLUMNS)
PIPED = _rows("delimited", "a.psv", 108, _COLUMNS, "(FORMAT csv, DELIMITER '|', HEADER false)")
JSON = _rows("JSON", "a.json", 185, _COLUMNS)
WIDE = _rows(
    "JSON of 300 keys",
    "a.json",
    5200,
    ", ".join(
        f"r(i, {n}, 100000) n{n}" if n % 2 else f"'v' || zipf(i, {n}, 100000) text{n}"
        for n in range(300)
    ),
)
NESTED = _rows(
    "nested JSON",
    "a.json",
    480,
    "i id, "
    + "".join(
        f"{{'name': 'n' || r(i, {n}, 999), 'tags': [r(i, {n} + 9, 99), i], 'items': ["
        f"{{'n': r(i, {n} + 19, 9)}}], 'inner': "
        for n in range(7)
    )
    + "'leaf'"
    + "}" * 7
    + " tree",
)


def small_files(count: int) -> Input:
    script = f'head -n $((PERCENT * {count // 10})) "$IN"/a.txt | split -da6 -l10 - part'
    return Input(f"{count:,} files", script, ACCESS)


def real_logs(folder: Path) -> Input:
    """Its *.log files, over and over."""
    script = f"""awk NF {shlex.quote(str(folder))}/*.log >once
        for ((n = BYTES / $(wc -c <once); n >= 0; n--)); do cat once; done |
            head -c $BYTES | head -n -1 >a.txt; rm once"""
    return Input("real logs", script)

"""The survey's table. Every command is a shell script.

It runs in a new folder in memory, where `in` is its input and `out` is empty. The variables in
capitals are the properties of `Place`, and start their servers when they are first named.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from . import inputs
from .inputs import ACCESS, CHINESE, CSV, JSON, NESTED, PIPED, TINY, WIDE, Input


@dataclass(frozen=True)
class Rival:
    name: str
    command: str
    bound: float = 1.3  # The most that Outfall may take, as a multiple of this one's time.
    cpu_counts: bool = True  # Not for a peer, or where a server does the work.
    found: str | None = None  # If its output differs in form: prints the records of it.


@dataclass(frozen=True)
class Case:
    name: str
    input: Input
    outfall: str
    rival: Rival
    found: str = "outfall cat out"  # Prints the records that a run has made.
    wanted: str | None = "cat in/*"  # Prints the right ones. None takes the rival's.
    before: str = ""  # Not timed.


def peer(name: str, command: str, found: str | None = None) -> Rival:
    return Rival(f"{name} (peer)", command, 0.5, False, found)


def duckdb(query: str, to: str = "'out/a.json'") -> Rival:
    return peer(
        "DuckDB", f'duckdb -c "SET preserve_insertion_order = false; COPY ({query}) TO {to}"'
    )


def run(spout: str, *bolts: str, top: str = "") -> str:
    """Runs a topology file with this chain of components."""
    chain = ", ".join(f"c{n + 1}: {{input: c{n}, {bolt}}}" for n, bolt in enumerate(bolts))
    text = f"name: t\n{top}\nspouts: {{c0: {{{spout}}}}}\nbolts: {{{chain}}}"
    return f"cat >t.yaml <<END\n{text}\nEND\noutfall run t.yaml --drain"


LAND = "outfall land in out"
FILES = "type: files, url: in"
PARSED_CSV = f"{FILES}, parse: csv"
NAMED_CSV = f"{FILES}, parse: {{type: csv, columns: [{', '.join(inputs.COLUMNS)}]}}"
PARSED_PIPED = (
    f"{FILES}, parse: {{type: delimited, delimiter: '|', columns: [{', '.join(inputs.COLUMNS)}]}}"
)
KAFKA = "type: kafka, brokers: '$KAFKA'"
SINK = "type: files, url: out"
PIPED_SINK = f"{SINK}, format: {{type: delimited, delimiter: '|'}}"
COPY = Rival("dd", "dd if=$(echo in/*) of=out/a bs=256K")
READ_CSV = "read_csv('in/a.csv', all_varchar = true)"
TO_JSON = duckdb(f"FROM {READ_CSV}")
SIMDJSON = Rival("simdjson", "floor json <in/a.json >out/a")
UNPACKED = 'cat "$BASE"/*'
EXTENSIONS = {"gzip": "gz", "zstd": "zst", "bzip2": "bz2"} | {
    c: c for c in ("deflate", "snappy", "lz4")
}


def _entries(logs: Input) -> Iterator[Case]:
    few = logs.cut_to(0.1)
    yield Case("start-up: land", few, LAND, COPY)
    yield Case("start-up: run", few, run(FILES, SINK), COPY)
    yield Case("start-up: C++", few, "pass_on in out", COPY)
    yield Case("start-up: parse", CSV.cut_to(0.1), f"{LAND} --parse csv", TO_JSON, wanted=None)
    yield Case("start-up: Kafka", few, *_from_kafka("$TOPIC"))
    yield Case("topology file", logs, run(FILES, SINK), COPY)
    for lines in (logs, TINY):
        yield Case("C++ bolt", lines, "pass_on in out", COPY)
    words = "{for (i = 1; i <= NF; i++) n[$i]++} END {for (w in n) print w, n[w]}"
    awk = peer("awk", f"mawk '{words}' in/a.txt >out/a")
    yield Case(
        "C++ word count", CHINESE.cut_to(20), "word_count in/a.txt 1 2 out/a", awk, wanted=None
    )


def _from_kafka(topics: str) -> tuple[str, Rival]:
    consume = (
        f"kcat -qb $KAFKA -G g$RANDOM$RANDOM -X auto.offset.reset=earliest -c $RECORDS '^'{topics}"
    )
    tuned = "-X fetch.max.bytes=1100000 -X queued.min.messages=1000000"
    source = f"{KAFKA}, pattern: '{topics}'"
    return run(source, SINK), Rival("kcat", f"{consume} {tuned} >out/a")


def _spouts(logs: Input) -> Iterator[Case]:
    for lines in (logs, TINY, inputs.HUGE, CHINESE):
        yield Case("files spout", lines, LAND, COPY)
    iconv = Rival("iconv", "iconv -f GBK -t UTF-8 in/a.txt >out/a")
    yield Case("files spout", inputs.GBK, f"{LAND} --encoding GBK", iconv, wanted=UNPACKED)
    for codec, text in (("gzip", logs), ("zstd", logs), ("bzip2", logs.cut_to(10))):
        packed = text.packed(codec, f'floor pack {codec} <"$IN"/a.txt >a.{EXTENSIONS[codec]}')
        alone = Rival(codec, f"floor unpack {codec} <$(echo in/*) >out/a")
        yield Case("files spout", packed, LAND, alone, wanted=UNPACKED)
        yield Case("cat", packed, "outfall cat in >out/a", alone, wanted=UNPACKED)
    archive = logs.packed("tar", 'tar -C "$IN" -cf a.tar a.txt')
    yield Case(
        "files spout", archive, LAND, Rival("tar", "tar -xf in/a.tar -C out"), wanted=UNPACKED
    )

    many, every = inputs.small_files(100_000), "find in/ -type f -exec cat {} +"
    yield Case("files spout", many, LAND, Rival("find, cat", f"{every} >out/a"), wanted=every)
    yield Case(
        "cat", many, "outfall cat in >out/a", Rival("find, cat", f"{every} >out/a"), wanted=every
    )
    look = Rival("find", "find in/ -type f -printf '%i %s %T@\\n' >list")
    yield Case("files spout, nothing new", many, LAND, look, wanted=every, before=LAND)
    read = Rival(
        "find, cat of the ledger",
        f"{look.command}; find out/.outfall -type f -exec cat {{}} + >ledger",
        found="",
    )
    records = """python3 -c 'import json; print(json.load(open("status"))["records"])'"""
    status = "outfall status out --json >status"
    yield Case("status", many, status, read, records, f"{every} | wc -l", LAND)

    for lines in (logs.cut_to(100), TINY.cut_to(20), inputs.HUGE.cut_to(100)):
        yield Case("kafka spout", lines, *_from_kafka("$TOPIC"))
    yield Case("kafka spout, 200 topics", logs.cut_to(50), *_from_kafka("$TOPICS"))
    yield Case("kafka spout, 1,000 partitions", logs.cut_to(50), *_from_kafka("$WIDE_TOPIC"))

    rows = PIPED.cut_to(40)
    ids = """outfall cat out | sed -E 's/.*"data":\\{"id":([0-9]+).*/\\1/'"""
    land = "outfall land $BINLOGGED out --drain"
    select = Rival(
        "SELECT", "./sql 'SELECT * FROM t' >out/a", cpu_counts=False, found="cut -f1 out/a"
    )
    for name, start in (("snapshot", ": $BINLOGGED"), ("binlog", land)):
        load = f"./sql '{_TABLE}, PRIMARY KEY (id))'\n{start}\n./sql \"{_LOAD_DATA}\""
        yield Case(f"mysql spout, {name}", rows, land, select, ids, "cut -d'|' -f1 in/*", load)

    count = "$((RECORDS * 2))"
    made_up = f"SELECT i id, 'red' adjective, 'fox' animal, 'runs' verb FROM range({count}) t(i)"
    ids = """outfall cat out | cut -d, -f1 | cut -d: -f2"""
    command = run(f"type: random, count: {count}", SINK)
    yield Case(
        "random spout", ACCESS.cut_to(100), command, duckdb(made_up), ids, f"seq 0 $(({count} - 1))"
    )

    lines = ACCESS.cut_to(10)
    child = "type: shell, output: [value], command: [python3, '$CHILD'"
    emitted = """sed -nE 's/.*"tuple": \\["(.*\\\\")"\\].*/\\1/p' out/a | sed 's/\\\\"/"/g'"""
    alone = Rival("its child", 'python3 "$CHILD" in/a.txt <asks >out/a', found=emitted)
    asks = """seq 0 $((RECORDS / 100 + 2)) | sed 's/.*/{"command": "next"}\\nend/' >asks"""
    yield Case("shell spout", lines, run(f"{child}, in/a.txt]", SINK), alone, before=asks)
    alone = replace(alone, command='python3 "$CHILD" <asks >out/a')
    asks = """(echo; cat in/a.txt) | sed 's/"/\\\\"/g;
        s/.*/{"id": "1", "comp": "c0", "stream": "default", "tuple": ["&"]}\\nend/' >asks"""
    yield Case("shell bolt", lines, run(FILES, f"{child}]", SINK), alone, before=asks)


def _parsers(logs: Input) -> Iterator[Case]:
    for events in (JSON, WIDE, NESTED):
        yield Case("parse json", events, f"{LAND} --parse json", SIMDJSON)
    yield Case("parse csv, to json", CSV, f"{LAND} --parse csv", TO_JSON, wanted=None)
    picked = f"{FILES}, parse: {{type: delimited, delimiter: '|', columns: {{a: 2, b: 5}}}}"
    cut = peer("cut", "cut -d'|' -f3,6 in/a.psv >out/a")
    yield Case("parse delimited", PIPED, run(picked, PIPED_SINK), cut, wanted=None)
    request = r'^(?P<ip>\S+) \S+ \S+ \[(?P<at>[^]]+)\] "(?P<verb>\w+) (?P<url>\S+) \S+" (?P<is>\d+)'
    words = r"^(?P<first>\S+) +(?P<second>\S+) +(?P<rest>.*)"
    tabs = f'{SINK}, format: {{type: delimited, delimiter: "\\t", escape: none}}'
    for lines, pattern in ((ACCESS.cut_to(40), request), (logs.cut_to(40), words)):
        command = run(f"{FILES}, parse: {{type: regex, pattern: '{pattern}'}}", tabs)
        alone = Rival("RE2", f"floor regex '{pattern}' <in/a.txt >out/a")
        yield Case("parse regex", lines, command, alone, wanted=None)
    schema = '{"type": "record", "name": "r", "fields": [{"name": "line", "type": "string"}]}'
    source = f"{KAFKA}, topics: [$AVRO_TOPIC], parse: {{type: avro, schema: '{schema}'}}"
    sink = f"{SINK}, format: {{type: delimited, fields: [line], escape: none}}"
    alone = replace(_from_kafka("$AVRO_TOPIC")[1], found="cut -b3- out/a")
    yield Case("parse avro, from Kafka", ACCESS.cut_to(50), run(source, sink), alone)


_TABLE = (
    "CREATE TABLE t (id BIGINT, time VARCHAR(20), skewed VARCHAR(20), session VARCHAR(32),"
    " shop VARCHAR(10), status INT, bytes INT, note VARCHAR(40)"
)
_LOAD_DATA = "LOAD DATA LOCAL INFILE 'in/a.psv' INTO TABLE t FIELDS TERMINATED BY '|'"


def _bolts(logs: Input) -> Iterator[Case]:
    command = run(PARSED_PIPED, "type: filter, where: {field: status, ge: 400}", PIPED_SINK)
    yield Case(
        "filter, ge", PIPED, command, peer("awk", "mawk -F'|' '$6 >= 400' in/* >out/a"), wanted=None
    )
    pattern = "ERROR|WARN|[Ff]ail"
    command = run(FILES, f"type: filter, where: {{field: value, matches: '{pattern}'}}", SINK)
    yield Case(
        "filter, matches",
        logs,
        command,
        peer("grep", f"grep -E '{pattern}' in/* >out/a"),
        wanted=None,
    )
    command = run(PARSED_CSV, "type: select, fields: [note, {who: skewed}]", SINK)
    yield Case(
        "select", CSV, command, duckdb(f"SELECT note, skewed who FROM {READ_CSV}"), wanted=None
    )
    for keys, key in (("skewed", "skewed"), ("distinct", "session")):
        command = run(PARSED_CSV, f"type: count, by: [{key}]", PIPED_SINK)
        query = f"SELECT {key}, count(*) FROM {READ_CSV} GROUP BY 1"
        # A key may come once in each batch.
        totals = """duckdb -csv -noheader -c "SELECT a, sum(n) FROM read_csv('out/[!._]*',
            delim = '|', header = false, columns = {a: 'text', n: 'long'}) GROUP BY 1" """
        rival = duckdb(query, "'out/a' (FORMAT csv, HEADER 0, DELIMITER '|')")
        yield Case(f"count, {keys} keys", CSV, command, rival, totals, wanted=None)

    rows = PIPED.cut_to(40)
    for kind, load in (
        ("MARIADB", f'"{_LOAD_DATA}"'),
        ("POSTGRES", '''"\\copy t FROM 'in/a.psv' (DELIMITER '|')"'''),
        ("SQLITE", "'.separator |' '.import in/a.psv t'"),
    ):
        command = run(PARSED_PIPED, f"type: sql, url: '${kind}', table: t", top="state: state")
        loader = Rival("its loader", f"./sql {load}", cpu_counts=False)
        found, wanted = "./sql 'SELECT * FROM t' | tr '\\t|' '  '", "tr '|' ' ' <in/a.psv"
        yield Case(
            f"sql, {kind.lower()}",
            rows,
            command,
            loader,
            found,
            wanted,
            f": ${kind}; ./sql '{_TABLE})'",
        )

    command = run(FILES, f"{KAFKA}, topic: $NEW_TOPIC", top="state: state")
    kcat = Rival("kcat", "kcat -Pb $KAFKA -t $NEW_TOPIC -X enable.idempotence=true -l in/a.txt")
    found = "kcat -Cqeb $KAFKA -t $NEW_TOPIC -X queued.min.messages=1000000"
    yield Case("kafka bolt", ACCESS.cut_to(50), command, kcat, found)


def _sinks(logs: Input) -> Iterator[Case]:
    table = f"FROM {READ_CSV}"
    for name, options in (("csv", ""), ("delimited", ", DELIMITER '|'")):
        command = run(NAMED_CSV, PIPED_SINK if options else f"{SINK}, format: csv")
        rival = duckdb(table, f"'out/a.csv' (HEADER 0{options})")
        yield Case(f"format {name}", CSV, command, rival, wanted=None)
    for events in (JSON, WIDE, NESTED):
        rival = duckdb("FROM read_json('in/a.json', timestampformat = '%d')", "'out/a.parquet'")
        yield Case(
            "format parquet", events.cut_to(100), f"{LAND} --parse json --format parquet", rival
        )
    yield Case("format avro", JSON, f"{LAND} --parse json --format avro", SIMDJSON)
    yield Case("format sequence", logs, f"{LAND} --format type=sequence,key=none", COPY)
    text = Rival("dd of the text", 'dd if="$(echo "$BASE"/*)" of=out/a bs=256K')
    for name, base, flags, rival in (
        (
            "parquet",
            JSON.cut_to(100),
            "--parse json --format parquet",
            duckdb("FROM 'in/*.parquet'"),
        ),
        ("avro", JSON.cut_to(100), "--parse json --format avro", text),
        ("sequence", logs, "--format type=sequence,key=none", text),
        ("lines", logs, "", text),
    ):
        yield Case("cat", base.landed(name, flags), "outfall cat in >out/a", rival, wanted=UNPACKED)

    for codec, extension in EXTENSIONS.items():
        alone = Rival(codec, f"floor pack {codec} <in/a.txt >out/a.{extension}")
        lines = logs.cut_to(10) if codec == "bzip2" else logs
        yield Case(f"codec {codec}", lines, f"{LAND} --codec {codec}", alone)
    for codec in ("lzo", "lzop"):
        yield Case(
            f"codec {codec}",
            logs,
            f"{LAND} --codec {codec}",
            Rival("lzop", "lzop <in/a.txt >out/a.lzo"),
        )

    command = run(PARSED_PIPED, f"{PIPED_SINK}, partition: 'shop={{shop}}'")
    spread = """ulimit -n 2000; mawk -F'|' '{print >("out/" $5)}' in/a.psv"""
    yield Case("sink, 1,000 partitions", PIPED, command, peer("awk", spread))
    command = run(
        PARSED_PIPED, f"{PIPED_SINK}, partition: hour, time: {{field: time, format: iso}}"
    )
    spread = """mawk -F'|' '{print >("out/" substr($2, 1, 13))}' in/a.psv"""
    yield Case("sink, hours of a field", PIPED, command, peer("awk", spread))
    split = Rival("split", "split -a4 -l1000 in/a.txt out/")
    yield Case("sink, 1,000 records a file", logs, f"{LAND} --rotate records=1000", split)
    for name, flags in (("few files", ""), ("1,000 records a file", "--rotate records=1000")):
        cksum = Rival("cksum", "cksum out/* >sums", found="")
        intact = "grep -c ' 0 removed, 0 damaged' report"
        yield Case(
            f"verify, {name}",
            logs,
            "outfall verify out >report",
            cksum,
            intact,
            "echo 1",
            f"{LAND} {flags}",
        )


def _stores(logs: Input) -> Iterator[Case]:
    dd = Rival("dd, fsync", 'dd if=in/a.txt of="$DISK"/a bs=256K conv=fsync')
    yield Case("write to disk", logs, 'outfall land in "$DISK"', dd, 'outfall cat "$DISK"')
    put = 'curl -sSfLT in/a.txt "$HTTP/a?op=CREATE&user.name=flume"'
    get = 'curl -sSfLo out/a "$HTTP/a?op=OPEN&user.name=flume"'
    for store in ("HDFS", "WEBHDFS"):
        command, found = f"outfall land in ${store} --user flume", "outfall cat $HDFS"
        yield Case(f"write to {store.lower()}", logs, command, Rival("curl", put), found)
        command = f"outfall land ${store} out --user flume"
        yield Case(f"read from {store.lower()}", logs, command, Rival("curl", get), before=put)

    land = "out --ready age=0s"
    curl = "curl -sS --output-dir out --remote-name-all"
    for name, url, ours, theirs in (
        ("ftp", "$FTP", "", "$FTP"),
        ("ftpes", "${FTP/ftp/ftpes}", '--tls ca="$FTP_CA"', '--ssl-reqd --cacert "$FTP_CA" $FTP'),
        (
            "sftp",
            '"$SFTP"',
            '--ssh key="$SSH"/client_key,known_hosts="$SSH"/known_hosts',
            '-k --key "$SSH"/client_key "$SFTP"',
        ),
    ):
        rival = Rival("curl", f"{curl} {theirs}/a.txt")
        yield Case(
            f"read from {name}", logs.cut_to(100), f"outfall land {url} {land} {ours}", rival
        )
    packed = logs.packed("gzip", 'floor pack gzip <"$IN"/a.txt >a.gz')
    rival = Rival("curl, gzip", "curl -sS $FTP/a.gz | floor unpack gzip >out/a")
    yield Case("read from ftp", packed, f"outfall land $FTP {land}", rival, wanted=UNPACKED)
    rival = Rival(
        "curl", 'curl -sS "$FTP/part[000000-$(printf %06d $((RECORDS / 10 - 1)))]" >out/a'
    )
    yield Case("read from ftp", inputs.small_files(5000), f"outfall land $FTP {land}", rival)


def cases(logs: Input) -> list[Case]:
    groups = (_entries, _spouts, _parsers, _bolts, _sinks, _stores)
    return [case for group in groups for case in group(logs)]

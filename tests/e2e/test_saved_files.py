"""Tables as people save them: encodings, line breaks, titles and separators."""

import base64
import csv
import io
import random

import pytest

from support.local_output import in_order, landed, lines_in

ROWS = [{"id": "1", "city": "北京"}, {"id": "2", "city": "Paris"}]
SAVED = [
    "\ufeffid,city\r\n1,北京\r\n2,Paris",
    "id,city\r1,北京\r\r2,Paris\r",
    "id,city\r\r\n1,北京\r\r\n2,Paris\r\r\n",
    "\n,\nid,city\n1,北京\n,\n\n2,Paris\n,\n",
    "id;city\n1;北京\n;\n2;Paris\n",
    '"id"\t"city"\n"1"\t"北京"\n"2"\t"Paris"\n',
    "sep=^\r\nid^city\r\n1^北京\r\n2^Paris\r\n",
    "Sales\nid,city\n1,北京\n2,Paris\n",
    'Sales,\n"March,\n2026",\n,\nid,city\n1,北京\n2,Paris\n',
    "Sales, March\n\nid|city\n1|北京\n2|Paris\n",
    "city,id,\n北京,1,\nParis,2,\n",
]


@pytest.mark.parametrize("parse", ["csv", "type=csv,columns=id,city", "type=csv,fields=city"])
def test_each_form_gives_the_clean_rows(outfall, tmp_path, local_lake, parse):
    forms = SAVED + ["ID, City\n1,北京\n2,Paris\n", "1;北京\n2;Paris\n"] * ("columns" in parse)
    (tmp_path / "in").mkdir()
    for number, text in enumerate(forms):
        (tmp_path / f"in/{number}.csv").write_bytes(text.encode())

    run = outfall.run("land", "in", local_lake, "--parse", parse)

    assert landed(local_lake.url) == in_order(ROWS * len(forms))
    assert "title lines skipped" in run.stderr


@pytest.mark.parametrize(
    ("parse", "text", "rows", "causes"),
    [
        ("csv", "tags\na;b\nc;d\n", [{"tags": "a;b"}, {"tags": "c;d"}], {}),
        ("csv", "a;b\nx;y, z\nv;w, u\n", [{"a": "v", "b": "w, u"}, {"a": "x", "b": "y, z"}], {}),
        ("csv", "a,b\nx,y,z\nu,v,w\n", [], {2: "it has 3 cells", 3: "it has 3 cells"}),
        ("csv", "a;b|c\n1;2|3\n", [], {1: "if the separator is", 2: "if the separator is"}),
        (
            "type=csv,columns=a,b",
            "1,2\n\nb,a\n4,3\n",
            [{"a": "3", "b": "4"}],
            {1: "above the header"},
        ),
        (
            "type=csv,columns=a,b",
            "Sales\n1,2\n3\n",
            [{"a": "1", "b": "2"}],
            {1: "1 cell", 3: "'b'"},
        ),
        ("type=csv,delimiter=|,columns=a,b", "1,2\n", [], {1: "if the separator is ','"}),
        (
            "csv",
            'a,b\n1,"one\ntwo,three\n"\n2,"stray\n3,x\n4,"y"\n5,5" disk\n6,"a\nb",c\n7,"open\n8,z',
            [{"a": a, "b": b} for a, b in zip("1348", ["one\ntwo,three\n", *"xyz"], strict=True)],
            {5: "not closed", 8: "a quote inside", 9: "it has 3 cells", 11: "not closed"},
        ),
    ],
)
def test_what_is_in_doubt_is_never_dropped(
    outfall, tmp_path, local_lake, parse, text, rows, causes
):
    (tmp_path / "in").write_text(text)

    outfall.run("land", "in", local_lake, "--parse", parse, expect=3 if causes else 0)

    assert landed(local_lake.url) == rows
    reasons = {letter["position"]: letter["reason"] for letter in local_lake.rejected()}
    assert reasons.keys() == causes.keys()
    assert all(cause in reasons[line] for line, cause in causes.items())


def test_a_quote_holds_lines_together_up_to_the_limit(outfall, tmp_path, local_lake):
    line = "x" * 1021 + ",y\n"
    (tmp_path / "in").write_text(f'a,b\n1,"{line * 4000}"\n2,"open\n{line * 4200}3,"\n')

    outfall.run("land", "in", local_lake, "--parse", "csv", expect=3)

    assert landed(local_lake.url) == [
        {"a": "1", "b": line * 4000},
        *[{"a": "x" * 1021, "b": "y"}] * 4200,
    ]
    assert sorted(letter["position"] for letter in local_lake.rejected()) == [4003, 8204]


@pytest.mark.parametrize(
    ("encoding", "text", "invalid"),
    [
        ("GBK", "東|倈|北京", b"\x81 "),  # The second bytes of the first two are a pipe's.
        ("GBK", "x|y|z", b"\xff"),
        ("GB18030", "😀|€|北京", b"\x81\x30"),
        ("UTF-16LE", "ਊ|😀|北京", b"\0\xd8"),
        ("UTF-32BE", "ਊ|😀|北京", b"\0\x11\0\0"),
        ("UTF-8", "é|😀|北京", b"\xe9"),
        ("Latin-1", "é|ÿ|ß", b""),
    ],
)
def test_encodings(outfall, tmp_path, local_lake, encoding, text, invalid):
    line = f"{text}\n".encode(encoding)
    bad = text.encode(encoding) + invalid
    (tmp_path / "in").write_bytes(line + bad + "\n".encode(encoding) + line)
    options = ["--encoding", encoding, "--parse", "type=delimited,delimiter=|,columns=a,b,c"]

    outfall.run("land", "in", local_lake, *options, expect=3 if invalid else 0)

    row = dict(zip("abc", text.split("|"), strict=True))
    assert landed(local_lake.url) == [row] * (2 if invalid else 3)
    for letter in local_lake.rejected():
        assert (letter["position"], base64.b64decode(letter["value_base64"])) == (2, bad)


def test_text_that_is_not_utf8_asks_for_the_encoding(outfall, tmp_path, local_lake):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/gbk.csv").write_bytes("a,b\n1,北京\n".encode("gbk"))
    (tmp_path / "in/wide.csv").write_bytes("a,b\n1,2\n".encode("utf-16"))

    run = outfall.run("land", "in", local_lake, "--parse", "csv", expect=1)

    assert "wide.csv has not landed in full: it is UTF-16 text: set 'encoding'" in run.stderr
    assert ["'encoding'" in letter["reason"] for letter in local_lake.rejected()] == [True]
    assert lines_in(local_lake.url) == []


@pytest.mark.parametrize("encoding", [None, "GB18030", "UTF-16"])
def test_csv_is_read_as_python_reads_it_through_restarts(outfall, tmp_path, local_lake, encoding):
    """Files grow by any number of bytes between runs, so each run resumes anywhere in a row."""
    choices, files, expected, short_lines = random.Random(str(encoding)), {}, [], []
    pieces = ["a", "007", ",", ";", '"', "\n", "\r\n", " ", "|", "東", "ਊ", "😀"]
    for number in range(24):
        text = io.StringIO(newline="")
        delimiter, ending = choices.choice(",;\t|"), choices.choice(["\n", "\r\n", "\r"])
        quoting = csv.QUOTE_ALL if ending == "\r" else csv.QUOTE_MINIMAL
        writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
        writer.writerow(["id", "x", "y"])
        # The large ones span several of the spout's pieces.
        for row in range(6000 if number < 2 else choices.randrange(1, 40)):
            cells = ("".join(choices.choices(pieces, k=choices.randrange(40))) for _ in "xy")
            writer.writerow([f"{number}-{row}", *cells])
        saved = text.getvalue()
        expected += csv.DictReader(io.StringIO(saved, newline=""), delimiter=delimiter)
        short_lines.append((f"{number}.csv", saved.count(ending[-1]) + 1))
        files[tmp_path / f"in/{number}.csv"] = f"{saved}short{ending}".encode(encoding or "utf-8")
    (tmp_path / "in").mkdir()
    command = [
        "land",
        "in",
        local_lake,
        "--parse",
        "csv",
        *["--encoding", encoding] * bool(encoding),
    ]

    sizes = {path: sorted(choices.choices(range(len(data)), k=8)) for path, data in files.items()}
    for step in range(9):
        for path, data in files.items():
            with path.open("ab") as file:
                file.write(data[file.tell() : [*sizes[path], None][step]])
        assert outfall.start(*command, *["--watch", "--drain"] * (step < 8)).wait() in (0, 3)

    assert landed(local_lake.url) == in_order(expected)
    letters = local_lake.rejected()
    places = [(each["split"].rpartition("/")[2], each["position"]) for each in letters]
    assert sorted(places) == sorted(short_lines)

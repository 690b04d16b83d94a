"""The manual's examples are run, or checked where they cannot be."""

import ast
import json
import re
import shlex
import subprocess

import jsonschema
import pytest

from support.manual import EXAMPLES, PAGES, ROOT, examples, is_topology, topologies
from support.stage import Stage, fill_variables

SCHEMA = json.loads((ROOT / "docs/topology.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
RUN_HERE = {
    "land",
    "run",
    "check",
    "cat",
    "ddl",
    "status",
    "verify",
    "seek",
    "retry",
    "import",
    "reference",
}

KAFKA = {"type": "kafka", "brokers": "broker:9092", "topics": ["access"]}
LOGS = {"type": "files", "url": "./logs"}
LAKE = {"type": "files", "input": "events", "url": "./lake", "format": "json"}
# What a fragment of options is put into: the first that has all of its keys.
HOSTS = [
    ("spouts", LOGS),
    ("spouts", KAFKA),
    ("bolts", LAKE),
    ("bolts", {"type": "filter", "input": "events"}),
    ("bolts", {"type": "select", "input": "events"}),
]

CPP_STAND_INS = """
#include <outfall/outfall.h>
using namespace outfall;
struct AnyBolt : BasicBolt {
  void execute(const Tuple&, Emitter&) override {}
};
using SplitWords = AnyBolt;
using Measure = AnyBolt;
"""


def options_of(kind, name):
    types = SCHEMA["properties"][kind]["allOf"][0]["additionalProperties"]["allOf"]
    return next(
        x["then"]["properties"] for x in types if x["if"]["properties"]["type"]["const"] == name
    )


def place_fragment(fragment):
    if fragment.keys() <= SCHEMA["properties"].keys():
        return fragment
    for kind, host in HOSTS[1 if "'avro'" in str(fragment) else 0 :]:  # Avro is for messages.
        if fragment.keys() <= options_of(kind, host["type"]).keys():
            return {kind: {"part": host | fragment}}
    kinds = {name: "bolts" if "input" in part else "spouts" for name, part in fragment.items()}
    return {kind: {x: fragment[x] for x in kinds if kinds[x] == kind} for kind in kinds.values()}


def whole_topology(fragment):
    """Adds the spouts that the fragment reads, and a sink for each spout that nothing reads."""
    if is_topology(fragment):
        return fragment
    document = {"name": "example", "state": "./state", **place_fragment(fragment)}
    spouts, bolts = document.setdefault("spouts", {}), document.setdefault("bolts", {})
    inputs = [bolt["input"] for bolt in bolts.values()]
    inputs = [each for some in inputs for each in (some if isinstance(some, list) else [some])]
    read = {each["from"] if isinstance(each, dict) else each for each in inputs}
    for name in (read or spouts.keys() or {"events"}) - spouts.keys() - bolts.keys():
        spouts[name] = KAFKA if name == "logs" else LOGS | {"parse": "json"}
    for name in spouts.keys() - read:
        bolts[f"{name}-lake"] = LAKE | {"input": name, "url": f"./{name}-lake"}
    return document


def foreign_yaml(document):
    """Another tool's, such as Storm's Flux, which is only parsed."""
    return isinstance(document.get("spouts"), list) or not document.keys().isdisjoint(
        {"groups", "scrape_configs", "rule_files", "apiVersion"}
    )


@pytest.mark.parametrize("example", examples("yaml"), ids=str)
def test_yaml(request, outfall, tmp_path, example):
    stage = Stage(request, example)
    for number, fragment in enumerate(example.documents()):
        if foreign_yaml(fragment):
            continue
        document = whole_topology(fragment)
        VALIDATOR.validate(document)
        document = fill_variables(document) | {"state": f"./state-{number}"}
        if stage.can_run(json.dumps(document)):
            stage.write_topology("example.yaml", document)
            stage.run_command("outfall run example.yaml --fresh")
        else:
            # This reads every option, and asks no server.
            (tmp_path / "example.yaml").write_text(json.dumps(document))
            assert "has not run yet" in outfall.run("status", "example.yaml", expect=1).error


@pytest.mark.parametrize("example", examples("sh"), ids=str)
def test_shell(request, outfall, example):
    stage = Stage(request, example)
    subprocess.run(["bash", "-n"], input="\n".join(example.commands()), text=True, check=True)
    for command in example.commands():
        verb = re.match(r"outfall (\w+)", command)
        if verb and verb[1] in RUN_HERE and stage.can_run(command):
            stage.run_command(command)
        elif verb:
            known = re.findall(r"--[\w-]+", outfall.run(verb[1], "--help").stdout.decode())
            flags = [x.split("=")[0] for x in shlex.split(command, comments=True) if x[:2] == "--"]
            assert set(flags) <= set(known)
        for task in re.findall(r"\./dev ([\w-]+)", command):
            assert re.search(rf"(?<![\w-]){task}(?![\w-])", (ROOT / "dev").read_text())


@pytest.mark.parametrize(
    "page", sorted({x.page for x in examples("cpp")}), ids=lambda page: page.name
)
def test_cpp_compiles(page):
    source = CPP_STAND_INS
    for number, example in enumerate(x for x in examples("cpp") if x.page == page):
        statements = ""
        for part in example.text.split("\n\n"):
            if re.match(r"#include|struct |class |static |void |int main|using ", part):
                source += part + "\n"
            else:
                statements += part + "\n"
        source += f"void use{number}(TopologyBuilder& topology, Registry& registry)"
        source += "{{\n" + statements + "}}\n"
    command = ["g++", "-std=c++20", "-fsyntax-only", f"-I{ROOT}/include", "-xc++", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True, timeout=240)
    assert done.returncode == 0, done.stderr


def test_each_other_block_is_of_a_known_kind_and_parses():
    checked = {"yaml", "sh", "cpp", "python", "json"}
    only_shown = {"text", "sql", "properties", "cmake", "ini", "xml", "mermaid"}
    assert [str(x) for x in EXAMPLES if x.language not in checked | only_shown] == []
    for example in examples("python"):
        ast.parse(example.text)
    for example in examples("json"):
        json.JSONDecoder().raw_decode(example.text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in titles], path


@pytest.mark.parametrize(
    "text",
    [
        "outfall land swebhdfs://namenode/logs ./lake",
        "outfall list --storm nimbus:6627",
        "outfall land ./logs /lake",
        '{"url": "sqlite:///var/lib/counts.db"}',
        '{"ca": "x", "url": "https://registry.example.com"}',
    ],
)
def test_what_has_no_stand_in_is_not_run(request, text):
    assert not Stage(request, EXAMPLES[0]).can_run(text)


def test_the_schema_is_current_and_valid(outfall):
    made = json.loads(outfall.run("reference", "--json-schema").stdout)
    assert made == SCHEMA, SCHEMA["$comment"]
    VALIDATOR.check_schema(SCHEMA)


@pytest.mark.parametrize("place", topologies())
def test_the_schema_takes_each_topology(place):
    VALIDATOR.validate(topologies()[place])


@pytest.mark.parametrize(
    ("top", "spout", "sink"),
    [
        ({"nmae": "x"}, {}, {}),
        ({"bolts": {}}, {}, {}),
        ({"spouts": {"events": {"url": "./logs"}}}, {}, {}),
        ({"spouts": {"events": {"type": "files"}}}, {}, {}),
        ({}, {"type": "kafak"}, {}),
        ({}, {"topics": ["access"]}, {}),
        ({}, {"watch": "sometimes"}, {}),
        ({}, {"parse": {"type": "csv", "colums": ["a"]}}, {}),
        ({}, {}, {"codek": "zstd"}),
        ({}, {}, {"codec": "zsdt"}),
        ({}, {}, {"url": ["a", "b"]}),
        ({}, {}, {"format": "xml"}),
        ({}, {}, {"format": {"type": "csv", "heder": True}}),
        ({}, {}, {"rotate": {"evry": "1m"}}),
        ({}, {}, {"input": [{"form": "events"}]}),
    ],
)
def test_the_schema_refuses_what_the_program_does(outfall, top, spout, sink):
    parts = {"spouts": {"events": LOGS | spout}, "bolts": {"lake": LAKE | sink}} | top
    outfall.run("check", outfall.topology(**parts), expect=2)
    assert VALIDATOR.is_valid({"name": "x", "spouts": {"events": LOGS}, "bolts": {"lake": LAKE}})
    assert not VALIDATOR.is_valid({"name": "x", **parts})

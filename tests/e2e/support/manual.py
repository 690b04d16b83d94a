"""Finds the examples in the manual: each fenced or indented block of its pages."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>.*?)^ *```$|(?<=\n\n)(?P<indented>(?:    [^\n]*\n)+)",
    re.MULTILINE | re.DOTALL,
)
_COMMAND = re.compile(r"(\$|outfall|\./dev|cmake|g\+\+|sudo|tar|curl|systemctl|eval|export|git) ")


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"

    def commands(self) -> list[str]:
        """Where lines start with a prompt, the others are output."""
        lines = self.text.replace("\\\n", " ").splitlines()
        if lines[0].startswith("$ "):
            return [line[2:] for line in lines if line.startswith("$ ")]
        return [line for line in lines if line.strip() and not line.startswith("#")]

    def documents(self) -> list[Any]:
        """YAML that gives one key several times shows alternatives."""
        keys = re.findall(r"^([\w.]+):", self.text, re.MULTILINE)
        parts = re.split(r"^(?=\w)", self.text, flags=re.MULTILINE)[1:]
        return list(map(yaml.safe_load, parts if len(set(keys)) < len(keys) else [self.text]))


def _examples_of(page: Path) -> Iterator[Example]:
    text = page.read_text()
    for block in _BLOCK.finditer(text):
        body = textwrap.dedent(block["fenced"] or block["indented"])
        language = block["language"]
        if language in (None, "", "console", "text"):
            language = "sh" if _COMMAND.match(body) else "text"
        yield Example(page, text.count("\n", 0, block.start()) + 1, language, body)


EXAMPLES = [example for page in PAGES for example in _examples_of(page)]


def examples(language: str) -> list[Example]:
    return [example for example in EXAMPLES if example.language == language]


def is_topology(document: Any) -> bool:
    """Whether it is a whole one, and Outfall's: Storm's Flux lists its spouts."""
    return isinstance(document.get("spouts"), dict) and {"name", "bolts"} <= document.keys()


def topologies() -> dict[str, Any]:
    """The whole topologies of the manual and of examples/, by where they stand."""
    found = {str(each): each.documents()[0] for each in examples("yaml")}
    found |= {
        path.name: yaml.safe_load(path.read_text()) for path in ROOT.glob("examples/**/*.yaml")
    }
    return {place: found[place] for place in sorted(found) if is_topology(found[place])}

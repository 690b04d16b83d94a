"""What a running program serves over HTTP."""

import http.client
import json
import re
from contextlib import closing
from typing import Any

from .program import Run
from .waiting import PATIENCE_SECONDS


class Site:
    """Finds its port in the log, so that a test can let the program take any."""

    def __init__(self, run: Run) -> None:
        self.run = run
        run.wait_for_log("the status page is at")
        self.url = re.findall(r"the status page is at (http://[^/]+/)", run.stderr)[0]
        self.port = int(self.url.rstrip("/").rpartition(":")[2])

    def get(self, path: str, method: str = "GET", **headers: str) -> tuple[int, str]:
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        with closing(link):
            link.request(method, path, headers=headers)
            reply = link.getresponse()
            return reply.status, reply.read().decode()

    def status(self) -> Any:
        return json.loads(self.get("/status.json")[1])

    def metrics(self) -> dict[str, float]:
        """By name and the values of all labels but the topology, joined by spaces."""
        samples = re.findall(r"^(\w+)\{(.*)\} (.*)$", self.get("/metrics")[1], re.MULTILINE)
        return {
            " ".join([name, *re.findall(r'"(.*?)"', labels)[1:]]): float(value)
            for name, labels, value in samples
        }

    def wait_for_metric(self, name: str, value: float) -> None:
        self.run.wait_for(lambda: self.metrics().get(name) == value, f"{name} to be {value}")

    def wait_for_health(self, status: int, text: str = "") -> None:
        def is_so() -> bool:
            reply = self.get("/healthz")
            return reply[0] == status and re.search(text, reply[1]) is not None

        self.run.wait_for(is_so, f"health {status} {text}")

    def wait_for_verdict(self, pattern: str) -> None:
        self.run.wait_for(lambda: re.search(pattern, self.status()["verdict"]["text"]), pattern)

"""The plain landing, while its metrics are scraped and its page is polled every second."""

import contextlib
import threading
import urllib.request
from dataclasses import dataclass
from functools import cache

from devtools.daemon import free_port

from ..measure import Cost, RunError
from ..model import CPU, OUTFALL, SPEED, Entrant, Target
from ..testbed import Output, Testbed, Topic
from .land_kafka import Landing

_port = cache(free_port)


@dataclass(frozen=True, kw_only=True)
class WatchedLanding(Landing):
    def outfall(self, bed: Testbed, topic: Topic, url: str) -> list[str]:
        return [*super().outfall(bed, topic, url), "--http", str(_port())]

    def run(self, bed: Testbed, system: str, parallelism: int | None) -> tuple[Cost, Output]:
        ended, answered = threading.Event(), threading.Event()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def watch() -> None:
            while not ended.wait(1):
                with contextlib.suppress(OSError):  # Before its start, or after its exit.
                    for path in ("metrics", "healthz", "status.json"):
                        direct.open(f"http://127.0.0.1:{_port()}/{path}", timeout=10).read()
                    answered.set()

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            result = super().run(bed, system, parallelism)
        finally:
            ended.set()
            watcher.join()
        if not answered.is_set():
            raise RunError("it ended before it had answered; raise --size")
        return result


SCENARIOS = (WatchedLanding(name="watched", entrants=(Entrant(OUTFALL),)),)
TARGETS = (
    Target("Speed while watched against plain", "watched", SPEED, 0.98, {OUTFALL: "plain"}),
    Target("CPU while watched against plain", "watched", CPU, 1.02, {OUTFALL: "plain"}),
)

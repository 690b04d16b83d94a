"""Emits the words of a Kafka record, which Storm's spout has as its fifth field."""

from typing import Any

from pystorm import Bolt


class SplitValue(Bolt):  # type: ignore[misc]
    def process(self, tup: Any) -> None:
        for word in tup.values[4].split():
            self.emit([word, len(word)])


SplitValue().run()

"""A child in Storm's protocol that does next to nothing: a bolt, or the spout of a file."""

import itertools
import json
import os
import sys
from typing import Any


def send(**message: Any) -> None:
    sys.stdout.write(f"{json.dumps(message)}\nend\n")


def main() -> None:
    messages = (json.loads(line) for line in sys.stdin if line != "end\n")
    next(messages)
    send(pid=os.getpid())
    sys.stdout.flush()
    with open(sys.argv[1] if sys.argv[1:] else os.devnull) as lines:
        for message in messages:
            if message.get("command") == "next":
                some = list(itertools.islice(lines, 100))
                if not some:
                    return
                for line in some:
                    send(command="emit", tuple=[line[:-1]], need_task_ids=False)
            if "command" in message or message["stream"] == "__heartbeat":
                send(command="sync")
            else:
                anchors = [message["id"]]
                send(
                    command="emit", tuple=message["tuple"][:1], anchors=anchors, need_task_ids=False
                )
                send(command="ack", id=message["id"])
            sys.stdout.flush()


if __name__ == "__main__":
    main()

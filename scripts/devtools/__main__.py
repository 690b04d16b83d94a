"""The part of ./dev that manages the shared servers."""

import argparse
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from . import shared
from .daemon import ServerError
from .hdfs import TOOLS


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev")
    commands = parser.add_subparsers(dest="command", required=True)
    for name in ("up", "down", "stopped", "names"):
        commands.add_parser(name).add_argument("servers", nargs="*")
    hdfs = commands.add_parser("hdfs")
    hdfs.add_argument("tool", choices=TOOLS)
    hdfs.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    if options.command == "hdfs":
        os.execvp("java", shared.HDFS.command(TOOLS[options.tool], *options.arguments))
    every = shared.USUAL if options.command in ("up", "names") else shared.SERVERS
    names = dict.fromkeys(options.servers or every)
    if unknown := names.keys() - shared.SERVERS.keys():
        parser.error(f"no server named {min(unknown)}; there are {', '.join(shared.SERVERS)}")
    servers = [shared.SERVERS[name] for name in names]

    if options.command == "names":
        print(*names)
    elif options.command == "stopped":
        print(*(name for name in names if not shared.is_running(shared.SERVERS[name])))
    elif options.command == "down":
        for server in servers:
            shared.down(server)
    else:
        with ThreadPoolExecutor() as pool:
            list(pool.map(shared.up, (one for one in servers if one is not shared.STORM)))
        if shared.STORM in servers:
            shared.up_storm()
        for server in servers:
            for variable, value in server.environment.items():
                print(f"export {variable}={shlex.quote(value)}")


try:
    main()
except (ServerError, subprocess.CalledProcessError) as error:
    sys.exit(f"./dev: {error}")

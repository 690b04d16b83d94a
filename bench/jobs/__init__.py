"""One module a job, each with its SCENARIOS and TARGETS."""

from . import (
    cluster,
    inserts,
    land_file,
    land_json,
    land_kafka,
    land_local,
    land_tables,
    light_load,
    long_ledger,
    mysql_changes,
    subscribers,
    watched,
    word_count,
)

_JOBS = (
    land_kafka,
    watched,
    land_local,
    land_file,
    land_json,
    land_tables,
    word_count,
    light_load,
    subscribers,
    inserts,
    mysql_changes,
    cluster,
    long_ledger,
)

SCENARIOS = tuple(scenario for job in _JOBS for scenario in job.SCENARIOS)
TARGETS = tuple(target for job in _JOBS for target in job.TARGETS)

"""One module a job, each with its SCENARIOS and TARGETS."""

from . import land_kafka, land_local

SCENARIOS = (*land_kafka.SCENARIOS, *land_local.SCENARIOS)
TARGETS = (*land_kafka.TARGETS, *land_local.TARGETS)

"""Imported topologies, beside the tools that they replace."""

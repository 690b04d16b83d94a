"""Real servers on loopback, for tests and benchmarks. Uses only the standard library."""

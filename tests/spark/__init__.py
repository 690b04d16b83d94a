"""Real Spark queries Outfall's output through what `outfall ddl` prints: ./dev test-spark."""

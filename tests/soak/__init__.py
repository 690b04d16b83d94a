"""The soak: a steady load under random faults. docs/soak.md has the method."""

"""The work of each stage, as `sedkit job` runs it."""

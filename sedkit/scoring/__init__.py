"""Metrics. Nothing here imports torch."""

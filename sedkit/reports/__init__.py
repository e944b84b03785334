"""Scores and training progress, laid out for people."""

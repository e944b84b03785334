"""Losses for each level of labels. Each returns one value a clip."""

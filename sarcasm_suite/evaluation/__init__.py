"""Scoring with intervals, trivial baselines, overlap between splits, and studies."""

"""Runs, model folders and checkpoints on disk, and their migrations."""

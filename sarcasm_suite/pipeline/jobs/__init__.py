"""Jobs: a model's work in batches, whose answers are kept for a new start, and which a Dask cluster can share.

Nothing is imported here, since a Dask scheduler imports ``tasks.py`` and has no use for torch.
"""

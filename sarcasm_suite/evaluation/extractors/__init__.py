"""The text baselines of the MSTI paper's table 5, re-implemented. They need NLTK's English data."""

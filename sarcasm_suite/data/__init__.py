"""Records for training: the datamodules, batching, mixtures, splits and the sample."""

from sarcasm_suite.data.splits import by_split, choose_split, make_splits

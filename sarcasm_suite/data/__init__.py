"""Records, their readers and writers, the public data sets, and the datamodules."""

"""One writer a format. Those of tables take a ``Sheet``."""

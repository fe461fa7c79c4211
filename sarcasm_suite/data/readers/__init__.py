"""One reader a format. Each yields ``Entry`` objects, which ``data.reading`` checks and turns into records."""

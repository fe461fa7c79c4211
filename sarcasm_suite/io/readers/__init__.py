"""One reader a format. Each yields ``Entry`` objects, which ``io.reading`` checks and turns into records."""

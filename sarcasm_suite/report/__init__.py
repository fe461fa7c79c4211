"""Tables of scores, and self-contained HTML reports."""

"""Tables of scores, and the templates, styles and scripts that the report, the server's page and notebooks share."""

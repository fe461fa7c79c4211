"""Limits on input, far above real use. Past them comes a quick refusal instead of exhausted memory."""

RECORD_CHARACTERS = 1_000_000
NESTING = 32
JSON_DOCUMENT_BYTES = 512 * 2**20  # JSON Lines and CSV are streamed, and have no limit
PICTURE_PIXELS = 80_000_000
WORKBOOK_CELLS = 20_000_000
CLIP_SECONDS = 3600
UNPACKED_BYTES = 512 * 2**20

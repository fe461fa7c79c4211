"""Helpers with nothing of sarcasm in them."""

"""Pronunciation, audio and video features from raw text and media, and their cache."""

"""What finds boxes in a picture: one file for each ``Detector``."""

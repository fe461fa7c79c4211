"""The shipped recipes and studies."""

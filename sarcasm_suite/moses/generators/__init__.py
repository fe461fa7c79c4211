"""What writes explanations: one file for each kind of network."""

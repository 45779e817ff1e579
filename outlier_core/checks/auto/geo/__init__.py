"""`auto` for pairs of coordinates."""

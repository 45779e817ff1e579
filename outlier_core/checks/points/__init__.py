"""Methods that judge pairs of coordinates."""

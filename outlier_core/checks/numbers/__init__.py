"""Methods that judge numbers in no particular order."""

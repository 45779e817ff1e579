"""Methods that judge numbers in time order."""

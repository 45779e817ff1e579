"""The steps of a run, each a plain function from values to values."""

"""Small, mergeable reductions of a table: all that a report sees of it."""

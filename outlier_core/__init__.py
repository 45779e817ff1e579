"""Find, explain and fix outliers."""

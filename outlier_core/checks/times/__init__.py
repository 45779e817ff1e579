"""Checks of the time column."""

"""Checks of text columns."""

"""Loops compiled with Numba. Detectors import them only when they run, as Numba is slow to load."""

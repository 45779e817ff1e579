"""Arithmetic on all groups at once: on lines, circles and spheres."""

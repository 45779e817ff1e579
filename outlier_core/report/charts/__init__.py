"""A chart is described once, as panels of marks, and drawn twice: as a PNG file and in the page."""

"""Figures and pages, made from findings and profiles alone."""

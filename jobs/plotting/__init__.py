"""The parts of plot.py."""

"""What outlives a run: its folder, and the history, drift and alerts built on those."""

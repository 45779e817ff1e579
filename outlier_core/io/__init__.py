"""Sources and destinations."""

"""Building, naming and choosing wheels."""

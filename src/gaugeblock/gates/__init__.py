"""Pure functions from outcomes to decisions."""

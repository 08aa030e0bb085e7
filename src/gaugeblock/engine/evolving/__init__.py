"""`gaugeblock evolve`. Start at `evolve.py`."""

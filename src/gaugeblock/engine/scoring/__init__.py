"""`gaugeblock score`. Start at `score.py`."""

"""`gaugeblock compare`. Start at `report.py`."""

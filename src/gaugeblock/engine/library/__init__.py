"""`gaugeblock library`. Start at `report.py`."""

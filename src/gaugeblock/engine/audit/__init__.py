"""`gaugeblock audit`. Start at `report.py`."""

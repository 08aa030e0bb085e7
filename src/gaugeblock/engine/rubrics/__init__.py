"""`gaugeblock rubrics`. Start at `report.py`."""

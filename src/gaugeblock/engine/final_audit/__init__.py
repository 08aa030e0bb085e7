"""The `final-audit` command. Start at `report.py`."""

"""`gaugeblock report`: one HTML file that works offline. Start at `assembly.py`."""

from gaugeblock.report.assembly import Report, report

__all__ = ["Report", "report"]

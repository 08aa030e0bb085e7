"""Checks on SQL queries."""

from gaugeblock.checks.sql import intent, results
from gaugeblock.checks.sql.query import SQL

__all__ = ["SQL", "intent", "results"]

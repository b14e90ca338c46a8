"""Finds what needs an operator, and says so."""

from ops.alerts.announcing import INTERVAL, review
from ops.alerts.detection import Condition, Kind, conditions

__all__ = ["INTERVAL", "Condition", "Kind", "conditions", "review"]

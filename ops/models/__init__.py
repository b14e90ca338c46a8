from ops.models.alerts import Alert
from ops.models.log_lines import LogLine
from ops.models.samples import MetricSample

__all__ = ["Alert", "LogLine", "MetricSample"]

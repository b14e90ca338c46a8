"""The job engine. docs/jobs.md gives its state machine and guarantees.

Rows are locked in one order, so that nothing deadlocks: the KB, then the job, then anything else.
"""

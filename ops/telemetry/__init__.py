"""Where logs, AI events, traces and metrics go. docs/observability.md describes each."""

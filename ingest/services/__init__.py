"""The one write path: REST, the console, commands and tasks all call these functions."""

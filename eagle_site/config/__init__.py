"""Everything an operator can set. docs/configuration.md describes each key."""

from eagle_site.config.schema import Config
from eagle_site.config.sources import load_config

__all__ = ["Config", "load_config"]

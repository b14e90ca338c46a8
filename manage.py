#!/usr/bin/env python
from eagle_site.cli import main

if __name__ == "__main__":
    main()

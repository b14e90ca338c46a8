#!/bin/sh
# Playwright cannot start a browser as another user, so it starts this.
cd / && exec setpriv --reuid="$NOBODY" --regid="$NOBODY" --clear-groups -- "$CHROMIUM" "$@"

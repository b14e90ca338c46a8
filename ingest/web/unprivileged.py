"""Lets root run Chromium as `nobody`, since its sandbox does not start for root."""

import os
import shutil
import stat
from pathlib import Path

NOBODY = 65534

_LAUNCHER = Path(__file__).with_name("scripts") / "as_nobody.sh"


def can_run(program: Path, home: Path) -> bool:
    """`home` lies in a private folder of ours, which `prepare` opens."""
    folders = (*program.resolve().parents, *home.parent.resolve().parents)
    is_in_reach = all(folder.stat().st_mode & stat.S_IXOTH for folder in folders)
    return os.geteuid() == 0 and is_in_reach and bool(shutil.which("setpriv"))


def prepare(program: Path, home: Path, env: dict[str, str]) -> Path:
    """Hand `home` over, add to `env`, and give the program to start instead."""
    os.chown(home, NOBODY, NOBODY)
    home.chmod(0o700)
    home.parent.chmod(0o711)
    env.update(HOME=str(home), CHROMIUM=str(program.resolve()), NOBODY=str(NOBODY))
    return _LAUNCHER

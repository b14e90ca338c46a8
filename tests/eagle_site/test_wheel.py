import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = {"eagle_site", "ingest", "ops", "retrieval"}


def test_the_wheel_holds_the_packages_whole_with_the_manual_and_nothing_else(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}

    needed = {
        str(path.relative_to(ROOT))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.suffix in {".py", ".html", ".css", ".js", ".svg"}
    }
    manual = {f"ops/manual/{page.name}" for page in ROOT.glob("docs/*.md")}
    assert needed | manual <= shipped
    assert {name.partition("/")[0] for name in shipped} == PACKAGES

import os
import subprocess

from tests.support.stack import MANAGE


def test_a_users_own_script_does_not_take_the_place_of_our_package(tmp_path):
    (tmp_path / "ingest.py").write_text("raise SystemExit('The wrong ingest was imported.')")
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "eagle_site.settings"}

    result = subprocess.run(
        [*MANAGE, "help"], cwd=tmp_path, env=env, capture_output=True, text=True
    )

    assert "replay_deadletters" in result.stdout, result.stderr

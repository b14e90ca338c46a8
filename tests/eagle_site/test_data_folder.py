import pytest
from django.core.exceptions import ImproperlyConfigured

from eagle_site import data_folder


def test_somebody_elses_folder_is_refused_and_left_as_it_was(tmp_path):
    (tmp_path / "tmp").mkdir()

    with pytest.raises(ImproperlyConfigured, match="not Eagle-RAG's, such as 'tmp'"):
        data_folder.prepare(tmp_path)

    assert [entry.name for entry in tmp_path.iterdir()] == ["tmp"]


def test_a_fresh_volume_is_taken_and_stays_ours_whatever_is_added(tmp_path):
    (tmp_path / "lost+found").mkdir()
    (tmp_path / ".keep").touch()
    data_folder.prepare(tmp_path)
    (tmp_path / "backup.tar").touch()

    data_folder.prepare(tmp_path)

    assert (tmp_path / "files").is_dir()

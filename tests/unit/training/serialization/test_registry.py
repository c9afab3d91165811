"""The stored names of each class change only with the format version."""

from stored_names import make_snapshot, read_snapshot

from training.serialization import migrations


def test_stored_names_match_the_snapshot():
    assert make_snapshot()["classes"] == read_snapshot()["classes"], (
        "The stored names changed. Unless a class was only added, raise FORMAT_VERSION and add a "
        "migration. Then run 'python tests/stored_names.py'."
    )


def test_snapshot_has_the_current_format_version():
    assert read_snapshot()["format_version"] == migrations.FORMAT_VERSION


def test_every_earlier_format_has_a_migration():
    assert sorted(migrations._MIGRATIONS) == list(range(1, migrations.FORMAT_VERSION))

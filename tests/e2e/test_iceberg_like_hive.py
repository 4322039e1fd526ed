"""The tests of imports that hold for any kind of table, run again with --format iceberg."""

# ruff: noqa: F401, F811

import pytest
import test_drift
import test_reload
from test_drift import (
    test_a_bookmark_may_be_set_to_the_time_that_the_table_shows,
    test_a_new_table_merges_on_the_sources_key,
    test_compaction_hides_no_row_that_equals_an_old_one,
    test_each_table_of_a_database_merges_on_its_own_key,
    test_every_version_can_be_kept,
    test_the_shard_is_part_of_the_key,
)
from test_incremental import (
    test_a_bookmark_belongs_to_one_source_filter_and_column,
    test_a_filled_table_needs_a_bookmark_and_setting_one_doubles_nothing,
    test_a_key_must_be_unique_and_present,
    test_a_kill_at_each_step_loses_and_doubles_nothing,
    test_a_query_and_chosen_columns,
    test_deletes_remove_rows_but_never_all_unasked,
    test_each_shard_has_its_own_mark,
    test_emptying_a_table_clears_its_bookmark_and_restoring_brings_it_back,
    test_equal_rows_with_no_key_are_counted,
    test_going_back_doubles_no_row_that_has_changed_since,
    test_kills_at_random_moments_while_the_source_changes,
    test_random_changes_keep_both_sides_equal,
)
from test_kafka_offsets import (
    test_a_follower_does_not_refill_a_dropped_table,
    test_following_commits_merges_and_stops_on_a_signal,
    test_offsets_are_mirrored_and_added_partitions_are_read,
    test_overwriting_a_constant_partition_leaves_the_others,
    test_the_start_counts_only_once,
)
from test_new_files import (
    inbox,
    test_a_changed_or_moved_file_needs_a_decision,
    test_a_failed_run_remembers_nothing,
    test_each_file_is_taken_once,
    test_the_list_follows_its_table,
)
from test_reload import (
    test_a_drop_or_a_narrowing_is_refused_once,
    test_a_rerun_after_a_kill_at_any_step_ends_alike,
    test_a_run_under_a_key_is_applied_once,
    test_comments_become_the_tables,
    test_the_partition_of_nulls_matches_as_null_does,
    visits,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def forage(forage, monkeypatch):
    start = forage.start

    def start_with_format(*arguments, **options):
        adds_format = arguments[0] == "import" and "--format" not in arguments
        return start(*arguments, *["--format", "iceberg"] * adds_format, **options)

    monkeypatch.setattr(forage, "start", start_with_format)
    return forage


@pytest.mark.parametrize("shape", [(), test_reload.MONTHLY, ("--partition-by", "month(day)")])
def test_a_condition_keeps_the_rows_where_it_is_null(forage, visits, shape):
    test_reload.test_a_condition_on_any_column_keeps_the_rows_where_it_is_null(
        forage, visits, "iceberg", shape
    )


def test_a_rename_is_refused_until_it_is_named(forage, visits):
    test_reload.test_a_rename_is_refused_until_it_is_named(forage, visits, "iceberg")


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_a_new_columns_values_reach_the_old_rows(forage, db, key):
    test_drift.test_a_new_columns_values_reach_the_old_rows(forage, db, "iceberg", key)

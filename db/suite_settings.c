#include "db/suite_settings.h"

#include "base/text.h"
#include "db/locks.h"
#include "db/renames/series.h"
#include "db/suites.h"
#include "model/branch.h"
#include "model/url_template.h"

static bool is_set(const char *setting)
{
	return setting && *setting;
}

static struct error *make_main_line(struct db *db, int64_t id, const char *machine, const char *branch, bool may_join)
{
	static const char find[] = "SELECT max(main.id)"
				   " FROM machine own"
				   " JOIN machine main ON main.suite_id = own.suite_id AND main.name = own.name"
				   " WHERE own.id = $1 AND main.branch IS NULL";
	int64_t main_line;
	TRY(db_query_i64(db, find, DB_ARGS(db_i64(id)), &main_line));
	if (!main_line)
		return db_exec(db, "UPDATE machine SET branch = NULL WHERE id = $1", DB_ARGS(db_i64(id)), NULL);
	if (!may_join)
		return error_new(ERR_CONFLICT,
				 "%s has runs on both the main line and the branch %s, so nothing was set:"
				 " --join makes them one history, which cannot be undone",
				 machine, branch);
	return series_join_quickly(db, id, main_line);
}

/* New runs of these branches will go to the main line, so their series would be left behind. */
static struct error *follow_main_branch(struct db *db, const struct suite_settings *settings, size_t *moved)
{
	static const char branches[] =
		"SELECT id, name, branch FROM machine WHERE suite_id = $1 AND branch IS NOT NULL";
	static const char rebase_patches[] = "UPDATE patch"
					     " SET branch = NULL"
					     " FROM run"
					     " JOIN machine ON machine.id = machine_id"
					     " WHERE run.id = run_id AND suite_id = $1 AND patch.branch = $2";
	SCOPED(suite) suite = NULL;
	SCOPED(rows) series = NULL;
	TRY(suite_load(db, settings->suite, &suite));
	TRY(db_query(db, branches, DB_ARGS(db_i64(suite->id)), &series));
	for (size_t row = 0; row < rows_count(series); row++) {
		const char *branch = rows_text(series, row, 2);
		if (branch_in_suite(suite, branch))
			continue;
		TRY(make_main_line(db, rows_i64(series, row, 0), rows_text(series, row, 1), branch,
				   settings->may_join));
		TRY(db_exec(db, rebase_patches, DB_ARGS(db_i64(suite->id), db_text(branch)), NULL));
		++*moved;
	}
	return NULL;
}

struct error *suite_settings_save(struct db *db, const struct suite_settings *settings, size_t *moved)
{
	static const char sql[] = "UPDATE suite SET"
				  "  commit_url = nullif(coalesce($2, commit_url), ''),"
				  "  range_url = nullif(coalesce($3, range_url), ''),"
				  "  main_branch = nullif(coalesce($4, main_branch), '')"
				  " WHERE id = $1";
	const char *branch = settings->main_branch;
	if (is_set(settings->commit_url))
		TRY(error_wrap(commit_url_check(settings->commit_url), "commit-url"));
	if (is_set(settings->range_url))
		TRY(error_wrap(range_url_check(settings->range_url), "range-url"));
	if (is_set(branch))
		TRY(branch_check("main-branch", branch));
	SCOPED(transaction) transaction = NULL;
	SCOPED(suite) suite = NULL;
	TRY(db_begin(db, &transaction));
	if (branch)
		TRY(lock_for_moving(db));
	TRY(suite_load(db, settings->suite, &suite));
	TRY(db_exec(db, sql,
		    DB_ARGS(db_i64(suite->id), db_text(settings->commit_url), db_text(settings->range_url),
			    db_text(branch ? branch_without_ref_prefix(branch) : NULL)),
		    NULL));
	*moved = 0;
	if (branch)
		TRY(follow_main_branch(db, settings, moved));
	return db_commit(TAKE(transaction));
}

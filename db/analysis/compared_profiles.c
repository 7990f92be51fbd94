#include "db/analysis/compared_profiles.h"

#include "base/text.h"
#include "db/pg/query_log.h"

/* Sorted by test, the best first. A query log gets a checksum of all tests' rows, which is much quicker to ask for. */
static struct error *load_runs(struct db *db, struct run_ids runs, const char *test, struct stored_profiles **out)
{
	static const char versions[] =
		"SELECT sum(hashtextextended(test.name, hashtextextended(profile.xmin::text, profile.id)))"
		" FROM profile"
		" JOIN test ON test.id = test_id"
		" WHERE run_id = ANY ($1)";
	if (test) {
		TRY(profiles_load_across(db, runs.items, runs.count, test, out));
	} else {
		AUTO_DB_ARRAY ids = db_array_of_ids(runs.items, runs.count);
		TRY(query_log_watch(db, versions, DB_ARGS(db_array(&ids))));
		UNLOGGED_QUERIES;
		TRY(profiles_load_across(db, runs.items, runs.count, NULL, out));
	}
	vector_sort(&(*out)->list, stored_profile_compare);
	return NULL;
}

static bool has_run(struct run_ids runs, int64_t id)
{
	vector_for_each(run, &runs)
		if (*run == id)
			return true;
	return false;
}

struct error *compared_profiles_load(struct db *db, const struct run_ref runs[SIDES], const char *test,
				     struct compared_profiles *out)
{
	for (enum side side = BEFORE; side < SIDES; side++)
		if (runs[side].id)
			TRY(run_ids_add(db, runs[side], &out->runs[side]));
	AUTO_VECTOR struct run_ids together = { 0 };
	bool share_a_run = false;
	vector_for_each(run, &out->runs[AFTER]) {
		share_a_run |= has_run(out->runs[BEFORE], *run);
		vector_push(&together, *run);
	}
	if (share_a_run) {
		TRY(load_runs(db, out->runs[BEFORE], test, &out->loaded[BEFORE]));
	} else {
		vector_for_each(run, &out->runs[BEFORE])
			vector_push(&together, *run);
	}
	return load_runs(db, together, test, &out->loaded[AFTER]);
}

const struct stored_profile *compared_profiles_find(const struct compared_profiles *profiles, enum side side,
						    const char *test)
{
	const struct stored_profiles *loaded = profiles->loaded[side] ?: profiles->loaded[AFTER];
	const struct stored_profile *at = stored_profiles_find(loaded, test);
	while (at && at > loaded->list.items && text_equal(at[-1].test, test))
		at--;
	for (; at && at < loaded->list.items + loaded->list.count && text_equal(at->test, test); at++)
		if (has_run(profiles->runs[side], at->run))
			return at;
	return NULL;
}

void compared_profiles_clear(struct compared_profiles *profiles)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_clear(&profiles->runs[side]);
		stored_profiles_free(profiles->loaded[side]);
	}
}

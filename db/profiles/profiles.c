#include "db/profiles/profiles.h"

#include <float.h>
#include <math.h>

#include "base/text.h"
#include "db/frames.h"
#include "db/pg/query_log.h"
#include "db/profiles/code_reader.h"
#include "db/profiles/number_list.h"
#include "db/profiles/totals_reader.h"
#include "db/runs/runs.h"
#include "model/profile_pack.h"
#include "model/profile_totals.h"

/* The columns of a profile's own row. */
enum {
	ID,
	RUN,
	TEST_ID,
	TEST,
	ERROR,
	ORIGIN,
	FILE_NAME,
	THRESHOLD,
	INCOMPLETE,
	LOST,
	HAS_STACKS,
	NOTES,
	BINARIES,
	BUILD_IDS,
	BINARY_SAMPLES,
	BINARY_PERIODS,
	CHECKSUMS,
	REQUEST
};

#define PROFILE_COLUMNS                                                                                          \
	"p.id, run_id, test_id, test.name, error, origin, file, threshold, incomplete, lost, has_stacks, notes," \
	" binaries, build_ids, binary_samples, binary_periods, checksums"

/* Without `tests`, it finds those of all tests. */
static struct error *find_profiles(struct db *db, const int64_t *runs, size_t count, struct strings tests,
				   struct rows **out)
{
	static const char of_all[] = "SELECT " PROFILE_COLUMNS ", 0 FROM profile p"
				     " JOIN test ON test.id = test_id"
				     " WHERE run_id = ANY ($1)"
				     " ORDER BY test.name";
	static const char of_some[] =
		"SELECT " PROFILE_COLUMNS ", request - 1"
		" FROM unnest($2) WITH ORDINALITY wanted(name, request),"
		" LATERAL (SELECT id, name FROM test WHERE name = wanted.name OFFSET 0) test,"
		" unnest($1) WITH ORDINALITY run(id, number),"
		" LATERAL (SELECT * FROM profile WHERE run_id = run.id AND test_id = test.id LIMIT 1) p"
		" ORDER BY request, number";
	AUTO_DB_ARRAY ids = db_array_of_ids(runs, count);
	AUTO_DB_ARRAY names = db_array_of_texts(tests);
	return tests.count ? db_query(db, of_some, DB_ARGS(db_array(&ids), db_array(&names)), out)
			   : db_query(db, of_all, DB_ARGS(db_array(&ids)), out);
}

static struct profile *read_profile(const struct rows *rows, size_t row)
{
	enum profile_origin origin = ORIGIN_PERF;
	while (origin < ORIGIN_XRAY && !text_equal(profile_origin_name(origin), rows_text(rows, row, ORIGIN)))
		origin++;
	struct profile *profile = profile_new(rows_text(rows, row, FILE_NAME), origin);
	profile->stored = (struct profile_key){ .run = rows_i64(rows, row, RUN),
						.test = rows_i64(rows, row, TEST_ID),
						.id = rows_i64(rows, row, ID) };
	profile->is_stored = true;
	profile->threshold = rows_double(rows, row, THRESHOLD);
	profile->incomplete = rows_bool(rows, row, INCOMPLETE);
	profile->lost = rows_u64(rows, row, LOST);
	profile->has_stored_stacks = rows_bool(rows, row, HAS_STACKS);
	profile->notes = rows_texts(rows, row, NOTES, &profile->arena);
	return profile;
}

/* Once the profile has its events. */
static void read_binaries(const struct rows *rows, size_t row, struct profile *profile)
{
	const char *samples = rows_text(rows, row, BINARY_SAMPLES), *periods = rows_text(rows, row, BINARY_PERIODS);
	const char *checksums = rows_text(rows, row, CHECKSUMS) ?: "";
	struct items build_ids = rows_items(rows, row, BUILD_IDS);
	for (struct items paths = rows_items(rows, row, BINARIES); paths.left;) {
		struct profile_binary *binary = vector_add(&profile->binaries);
		*binary = (struct profile_binary){ .path = items_text(&paths, &profile->arena),
						   .build_id = items_text(&build_ids, &profile->arena),
						   .checksum = (uint32_t)number_list_next(&checksums),
						   .costs = profile_new_costs(profile) };
		for (size_t event = 0; event < profile->events.count; event++)
			binary->costs[event] = (struct cost){ .samples = number_list_next(&samples),
							      .period = number_list_next(&periods) };
	}
}

static struct cost cost_at(const struct rows *rows, size_t row, int column)
{
	return (struct cost){ .samples = rows_u64(rows, row, column), .period = rows_u64(rows, row, column + 1) };
}

static struct error *load_events(struct db *db, struct stored_profiles *profiles)
{
	static const char sql[] = OF_EACH_PROFILE("name, samples, period, below_samples, below_period, missed",
						  "profile_event", "position");
	SCOPED(rows) rows = NULL;
	TRY(profile_parts_query(db, sql, profiles, &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct profile *profile = profile_of_part(profiles, rows, i);
		vector_push(&profile->events, { .name = arena_text(&profile->arena, rows_text(rows, i, 1)),
						.total = cost_at(rows, i, 2),
						.below_threshold = cost_at(rows, i, 4),
						.missed = rows_double(rows, i, 6) });
	}
	return NULL;
}

static struct error *load_unresolved(struct db *db, struct stored_profiles *profiles)
{
	static const char sql[] = OF_EACH_PROFILE("event, samples, period, binary_position, reason",
						  "profile_unresolved", "position, event");
	SCOPED(rows) rows = NULL;
	TRY(profile_parts_query(db, sql, profiles, &rows));
	for (size_t i = 0; i < rows_count(rows); i++) {
		struct profile *profile = profile_of_part(profiles, rows, i);
		size_t event = (size_t)rows_i64(rows, i, 1);
		if (event == 0) {
			struct profile_unresolved *part = vector_add(&profile->unresolved);
			part->binary = rows_is_null(rows, i, 4) ? NO_BINARY : (uint32_t)rows_i64(rows, i, 4);
			part->costs = profile_new_costs(profile);
			unresolved_reason_parse(rows_text(rows, i, 5), &part->reason);
		}
		assert(profile->unresolved.count && profile->unresolved.items && event < profile->events.count);
		profile->unresolved.items[profile->unresolved.count - 1].costs[event] = cost_at(rows, i, 2);
	}
	return NULL;
}

struct error *profiles_load_of_tests(struct db *db, const int64_t *runs, size_t count, struct strings tests,
				     struct stored_profiles **out)
{
	SCOPED(stored_profiles) profiles = NEW(struct stored_profiles);
	SCOPED(transaction) snapshot = NULL;
	SCOPED(rows) rows = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(find_profiles(db, runs, count, tests, &rows));
	for (size_t i = 0; i < rows_count(rows); i++)
		vector_push(&profiles->list,
			    { .id = rows_i64(rows, i, ID),
			      .run = rows_i64(rows, i, RUN),
			      .test_id = rows_i64(rows, i, TEST_ID),
			      .request = (size_t)rows_i64(rows, i, REQUEST),
			      .test = arena_text(&profiles->arena, rows_text(rows, i, TEST)),
			      .error = arena_text(&profiles->arena, rows_text(rows, i, ERROR)),
			      .profile = rows_is_null(rows, i, ERROR) ? read_profile(rows, i) : NULL });
	if (profiles->list.count) {
		/* A profile's parts never change under its id, which was read above. */
		UNLOGGED_QUERIES;
		TRY(load_events(db, profiles));
		vector_for_each(stored, &profiles->list)
			if (stored->profile)
				read_binaries(rows, (size_t)(stored - profiles->list.items), stored->profile);
		TRY(load_unresolved(db, profiles));
		TRY(totals_load(db, profiles));
	}
	*out = TAKE(profiles);
	return NULL;
}

struct error *profiles_load_across(struct db *db, const int64_t *runs, size_t count, const char *test,
				   struct stored_profiles **out)
{
	return profiles_load_of_tests(db, runs, count, (struct strings){ .items = &test, .count = test != NULL }, out);
}

/* Smaller is better: a whole profile by its total of the first timed kind, then a torn one, and then a failure. */
static double cost_of(const struct stored_profile *stored)
{
	if (!stored->profile || stored->profile->incomplete)
		return stored->profile ? DBL_MAX : INFINITY;
	struct profile_times times = profile_times_of(stored->profile);
	return total_to_choose_by(times.periods);
}

int stored_profile_compare(const void *a, const void *b)
{
	const struct stored_profile *x = a, *y = b;
	return strcmp(x->test, y->test) ?: COMPARE(cost_of(x), cost_of(y)) ?: COMPARE(y->run, x->run);
}

static void keep_best_of_each_test(struct stored_profiles *profiles)
{
	vector_sort(&profiles->list, stored_profile_compare);
	size_t kept = 0;
	vector_for_each(stored, &profiles->list) {
		if (kept && profiles->list.items[kept - 1].test_id == stored->test_id)
			profile_free(stored->profile);
		else
			profiles->list.items[kept++] = *stored;
	}
	profiles->list.count = kept;
}

struct error *profiles_load_chosen(struct db *db, struct run_ref run, struct strings tests,
				   struct stored_profiles **out)
{
	AUTO_VECTOR struct run_ids ids = { 0 };
	TRY(run_ids_add(db, run, &ids));
	TRY(profiles_load_of_tests(db, ids.items, ids.count, tests, out));
	if (ids.count > 1 || tests.count > 1)
		keep_best_of_each_test(*out);
	return NULL;
}

struct error *profiles_load_with_code(struct db *db, struct run_ref run, struct strings tests,
				      struct stored_profiles **out)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(stored_profiles) profiles = NULL;
	AUTO_VECTOR VECTOR(struct code_request) requests = { 0 };
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(profiles_load_chosen(db, run, tests, &profiles));
	vector_for_each(stored, &profiles->list)
		if (stored->profile)
			vector_push(&requests, { .profile = stored->profile });
	if (requests.count)
		TRY(code_load(db, requests.items, requests.count));
	*out = TAKE(profiles);
	return NULL;
}

struct error *profiles_load(struct db *db, struct run_ref run, const char *test, struct stored_profiles **out)
{
	return profiles_load_chosen(db, run, (struct strings){ .items = &test, .count = test != NULL }, out);
}

static struct error *load_stacks(struct db *db, struct profile *profile)
{
	static const char sql[] = "SELECT stacks FROM profile_detail WHERE profile_id = $1 AND stacks IS NOT NULL";
	SCOPED(rows) frames = NULL;
	AUTO_BUFFER plain = { 0 };
	TRY(db_query(db, sql, DB_ARGS(db_i64(profile->stored.id)), &frames));
	if (!rows_count(frames))
		return NULL;
	TRY(frame_expand(rows_bytes(frames, 0, 0), &plain));
	return profile_unpack_stacks(buffer_bytes(&plain), profile);
}

static struct error *only_test(struct db *db, struct run_ref ref, char **test)
{
	static const char sql[] = "SELECT min(name), count(DISTINCT test_id)"
				  " FROM run, run other"
				  " JOIN profile ON run_id = other.id"
				  " JOIN test ON test.id = test_id"
				  " WHERE run.id = $1 AND " IN_POOL("other", "run", "$2");
	int64_t run = ref.id;
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run), db_bool(ref.pooled)), &rows));
	if (!rows_i64(rows, 0, 1))
		return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no profiles", run);
	if (rows_i64(rows, 0, 1) > 1)
		return error_new(ERR_USAGE,
				 "the run %" PRId64 " has %" PRId64 " profiles: name a test, such as --test %s", run,
				 rows_i64(rows, 0, 1), rows_text(rows, 0, 0));
	*test = xstrdup(rows_text(rows, 0, 0));
	return NULL;
}

struct error *profile_load(struct db *db, struct run_ref run, const char *test, enum profile_parts parts,
			   struct profile **out)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(stored_profiles) found = NULL;
	AUTO_FREE char *name = xstrdup(test);
	TRY(db_begin_snapshot(db, &snapshot));
	if (!name)
		TRY(only_test(db, run, &name));
	TRY(profiles_load(db, run, name, &found));
	struct stored_profile *stored = found->list.items;
	if (!stored)
		return error_new(ERR_NOT_FOUND, "the run %" PRId64 " has no profile of %s", run.id, name);
	if (stored->error)
		return error_new(ERR_NOT_FOUND, "the profile of %s in the run %" PRId64 " failed: %s", name, run.id,
				 stored->error);
	if (parts & PROFILE_CODE)
		TRY(code_load(db, &(struct code_request){ .profile = stored->profile }, 1));
	if (parts & PROFILE_STACKS)
		TRY(load_stacks(db, stored->profile));
	*out = TAKE(stored->profile);
	return NULL;
}

static int compare_test(const void *test, const void *stored)
{
	return strcmp(test, ((const struct stored_profile *)stored)->test);
}

struct stored_profile *stored_profiles_find(const struct stored_profiles *profiles, const char *test)
{
	return profiles->list.count ? bsearch(test, profiles->list.items, profiles->list.count,
					      sizeof *profiles->list.items, compare_test)
				    : NULL;
}

void stored_profiles_free(struct stored_profiles *profiles)
{
	if (!profiles)
		return;
	vector_for_each(stored, &profiles->list)
		profile_free(stored->profile);
	vector_clear(&profiles->list);
	arena_clear(&profiles->arena);
	free(profiles);
}

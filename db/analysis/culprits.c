/* The functions behind a step, from the profiles on either side of it. */
#include "base/json_stream.h"
#include "db/analysis/timeline.h"
#include "db/profiles.h"
#include "views/hotspots_json.h"

enum { MOST_CULPRITS = 3, LOADED_SINGLY = 8 };

struct request {
	const struct stored_step *stored;
	int64_t runs[SIDES];
};

struct answers {
	struct db_array ids, culprits;
};

static int compare_requests(const void *a, const void *b)
{
	const struct request *x = a, *y = b;
	return COMPARE(x->runs[AFTER], y->runs[AFTER]) ?: COMPARE(x->runs[BEFORE], y->runs[BEFORE]);
}

static const struct profile *profile_of_test(const struct stored_profiles *profiles, int64_t test_id)
{
	vector_for_each(stored, &profiles->list)
		if (stored->test_id == test_id)
			return stored->profile;
	return NULL;
}

static void answer(const struct stored_step *stored, const struct profile *before, const struct profile *after,
		   struct answers *answers)
{
	const struct step *step = &stored->step;
	struct metric_change time = { .ratio = step->after / step->before,
				      .verdict = step->verdict,
				      .from_history = true };
	SCOPED(hotspots)
	hotspots = before && after ? hotspots_compare(before, after, &(struct hotspot_hints){ .time = &time }) : NULL;
	const struct symbol_change *first = hotspots_culprit(hotspots, step->verdict);
	size_t left = first ? (size_t)(hotspots->main_event->symbols + hotspots->main_event->symbol_count - first) : 0;

	AUTO_BUFFER list = { 0 };
	stream_open(&list, NULL, '[');
	for (size_t i = 0; i < MIN(left, MOST_CULPRITS) && first[i].verdict == step->verdict; i++)
		hotspots_write_culprit(hotspots, &first[i], NULL, &list);
	stream_close(&list, ']');
	db_array_add(&answers->ids, db_i64(stored->id));
	db_array_add(&answers->culprits, db_text(buffer_text(&list)));
}

/* All the requests are for one pair of runs. A single one loads only its own test. */
static struct error *answer_together(struct db *db, const struct request *requests, size_t count,
				     struct answers *answers)
{
	SCOPED(rows) name = NULL;
	if (count == 1)
		TRY(db_query(db, "SELECT name FROM test WHERE id = $1", DB_ARGS(db_i64(requests->stored->test_id)),
			     &name));
	const char *test = name && rows_count(name) ? rows_text(name, 0, 0) : NULL;
	SCOPED(stored_profiles) before = NULL;
	SCOPED(stored_profiles) after = NULL;
	TRY(profiles_load(db, requests->runs[BEFORE], test, &before));
	TRY(profiles_load(db, requests->runs[AFTER], test, &after));
	for (const struct request *request = requests; request < requests + count; request++)
		answer(request->stored, profile_of_test(before, request->stored->test_id),
		       profile_of_test(after, request->stored->test_id), answers);
	return NULL;
}

static struct error *answer_all(struct db *db, const struct timeline *timeline, struct answers *answers)
{
	static const char sql[] = "UPDATE step SET culprits = fresh.culprits::json"
				  " FROM unnest($1, $2) fresh(id, culprits) WHERE step.id = fresh.id";
	AUTO_VECTOR VECTOR(struct request) requests = { 0 };
	vector_for_each(stored, &timeline->steps) {
		if (stored->culprits == CULPRITS_NONE)
			answer(stored, NULL, NULL, answers);
		else if (stored->culprits == CULPRITS_WANTED)
			vector_push(&requests, { stored,
						 { timeline->places.items[stored->step.previous].profiled_run,
						   timeline->places.items[stored->step.at].profiled_run } });
	}
	vector_sort(&requests, compare_requests);
	for (size_t first = 0, end = 0; first < requests.count; first = end) {
		while (end < requests.count && compare_requests(&requests.items[first], &requests.items[end]) == 0)
			end++;
		size_t batch = end - first > LOADED_SINGLY ? end - first : 1;
		for (size_t at = first; at < end; at += batch)
			TRY(answer_together(db, &requests.items[at], batch, answers));
	}
	return answers->ids.count
		       ? db_exec(db, sql, DB_ARGS(db_array(&answers->ids), db_array(&answers->culprits)), NULL)
		       : NULL;
}

struct error *timeline_save_culprits(struct db *db, const struct timeline *timeline)
{
	struct answers answers = { { .type = DB_I64 }, { .type = DB_TEXT } };
	struct error *err = answer_all(db, timeline, &answers);
	db_array_clear(&answers.ids);
	db_array_clear(&answers.culprits);
	return err;
}

#include "views/run.h"

#include "base/json_stream.h"
#include "db/pg/db.h"
#include "db/runs/runs.h"
#include "db/suites.h"
#include "views/profile_json.h"

struct error *run_detail_load(struct db *db, struct run_ref run, const char *test, struct run_detail **out)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(run_detail) detail = NEW(struct run_detail);
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(run_load_test(db, run, test, &detail->run));
	TRY(run_list_load(db, &(struct run_list_query){ .id = run.id, .pooled = run.pooled, .with_fields = true },
			  &detail->summary));
	TRY(suite_load(db, detail->run->suite, &detail->suite));
	TRY(profiles_load(db, run, test, &detail->profiles));
	*out = TAKE(detail);
	return NULL;
}

void run_detail_free(struct run_detail *detail)
{
	if (!detail)
		return;
	run_list_free(detail->summary);
	run_free(detail->run);
	suite_free(detail->suite);
	stored_profiles_free(detail->profiles);
	free(detail);
}

static void write_metrics(const struct run *run, const struct test_result *test, struct buffer *out)
{
	stream_open(out, "metrics", '{');
	const struct measurement *values = test->measurements.items;
	for (size_t i = 0; i < test->measurements.count; i++) {
		if (i == 0 || values[i - 1].metric != values[i].metric)
			stream_open_named(out, run->metric_names.list.items[values[i].metric], '[');
		if (values[i].text)
			stream_text(out, NULL, values[i].text);
		else
			stream_number(out, NULL, values[i].number);
		if (i + 1 == test->measurements.count || values[i + 1].metric != values[i].metric)
			stream_close(out, ']');
	}
	stream_close(out, '}');
}

void run_detail_write(const struct run_detail *detail, bool with_profiles, struct buffer *out)
{
	const struct run *run = detail->run;
	AUTO_JSON summary = run_summary_json(detail->summary->runs.items);
	stream_open(out, NULL, '{');
	stream_value(out, "run", summary);
	stream_open(out, "tests", '[');
	vector_for_each(test, &run->tests) {
		const struct stored_profile *stored = stored_profiles_find(detail->profiles, test->name);
		const struct profile *profile = stored ? stored->profile : NULL;
		stream_open(out, NULL, '{');
		stream_text(out, "name", test->name);
		write_metrics(run, test, out);
		stream_bool(out, "has_profile", profile);
		stream_bool(out, "incomplete", profile && profile->incomplete);
		stream_text(out, "profile_error", stored ? stored->error : NULL);
		if (profile && with_profiles)
			profile_json_write(profile, "profile", out);
		else if (with_profiles)
			stream_value(out, "profile", NULL);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_close(out, '}');
}

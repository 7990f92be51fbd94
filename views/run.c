#include "views/run.h"

#include "base/json_stream.h"
#include "db/pg/db.h"
#include "db/profiles.h"
#include "db/runs.h"
#include "views/overview.h"
#include "views/profile_json.h"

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

struct error *run_show(struct db *db, const struct show_query *query, struct buffer *out)
{
	SCOPED(transaction) snapshot = NULL;
	SCOPED(run) run = NULL;
	SCOPED(stored_profiles) profiles = NULL;
	AUTO_JSON heading = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(run_load_test(db, query->run, query->test, &run));
	TRY(overview_run(db, query->run, &heading));
	TRY(profiles_load(db, query->run, query->test, &profiles));

	stream_open(out, NULL, '{');
	stream_value(out, "run", heading);
	stream_open(out, "tests", '[');
	vector_for_each(test, &run->tests) {
		const struct stored_profile *stored = stored_profiles_find(profiles, test->name);
		const struct profile *profile = stored ? stored->profile : NULL;
		stream_open(out, NULL, '{');
		stream_text(out, "name", test->name);
		write_metrics(run, test, out);
		stream_bool(out, "has_profile", profile);
		stream_bool(out, "incomplete", profile && profile->incomplete);
		stream_text(out, "profile_error", stored ? stored->error : NULL);
		if (profile && !query->without_profiles)
			profile_json_write(profile, "profile", out);
		else if (!query->without_profiles)
			stream_value(out, "profile", NULL);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_close(out, '}');
	return NULL;
}

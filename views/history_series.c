#include "views/history_series.h"

#include "base/text.h"
#include "views/regressions.h"

static struct error *add_name(struct db *db UNUSED, const struct history_query *query UNUSED,
			      const struct test_runs *runs, void *context)
{
	struct history_series *series = context;
	vector_push(&series->list, runs->name);
	return NULL;
}

struct error *history_series_load(struct db *db, const struct history_query *query, struct history_series **out)
{
	SCOPED(history_series) series = NEW(struct history_series);
	if (text_equal(query->test, ALL_TESTS))
		TRY(history_visit_machines(db, query, &series->arena, add_name, series));
	else
		TRY(history_visit_names(db, query, &series->arena, add_name, series));
	*out = TAKE(series);
	return NULL;
}

void history_series_free(struct history_series *series)
{
	if (!series)
		return;
	vector_clear(&series->list);
	arena_clear(&series->arena);
	free(series);
}

json_t *history_series_json(const struct history_series *series)
{
	json_t *list = json_array();
	vector_for_each(name, &series->list)
		json_push(list, history_name_json(name));
	return list;
}

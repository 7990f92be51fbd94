/* history_series.h: the series that have a history of a test, however long ago they last ran it. */
#pragma once

#include "views/history.h"

struct history_series {
	struct arena arena;
	VECTOR(struct history_name) list;
};

/* ERR_NOT_FOUND if there is none. It loads no history, and the query's `last` plays no part. */
MUST_USE struct error *history_series_load(struct db *db, const struct history_query *query,
					   struct history_series **out);
void history_series_free(struct history_series *series);
DEFINE_DROP(history_series, history_series_free)

/* A new array of openapi.json's HistoryName. */
json_t *history_series_json(const struct history_series *series);

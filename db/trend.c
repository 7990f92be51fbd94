#include "db/trend.h"

#include <math.h>

#include "db/db.h"
#include "db/grid.h"

/* 0 where there is nothing to compare. */
static double level(const struct grid *grid, const struct grid_test *test, size_t measure, size_t column)
{
	const struct point *point = &test->points[measure * grid->columns + column];
	return point->samples && !test->cells[column].failed && isfinite(point->best) ? point->best : 0;
}

static bool find_measure(const struct grid *grid, size_t *measure)
{
	for (*measure = 0; *measure < grid->measures->list.count; ++*measure)
		vector_for_each(test, &grid->tests)
			if (level(grid, test, *measure, grid->columns - 1) > 0)
				return true;
	return false;
}

static double mean_ratio(const struct grid *grid, size_t measure, size_t earlier, size_t later)
{
	double sum = 0, count = 0;
	vector_for_each(test, &grid->tests) {
		double before = level(grid, test, measure, earlier), after = level(grid, test, measure, later);
		if (before > 0 && after > 0) {
			sum += log(after / before);
			count++;
		}
	}
	return count ? exp(sum / count) : NAN;
}

static json_t *describe(const struct grid *grid, const struct rows *runs)
{
	json_t *points = json_array();
	size_t measure = 0, earlier = 0;
	bool measured = find_measure(grid, &measure);
	double index = 1;
	for (size_t column = 0; measured && column < grid->columns; column++) {
		/* A run in which everything failed is passed over. */
		if (isnan(mean_ratio(grid, measure, column, column)))
			continue;
		double ratio = mean_ratio(grid, measure, earlier, column);
		index *= isnan(ratio) ? 1 : ratio;
		earlier = column;
		json_push(points, json_pack("{sI so so}", "run", (json_int_t)rows_i64(runs, column, 0), "order",
					    json_text(rows_text(runs, column, 1)), "index", json_number(index)));
	}
	return json_pack("{so so}", "metric", json_text(measured ? grid->measures->list.items[measure].name : NULL),
			 "points", points);
}

struct error *trend_of_machine(struct db *db, int64_t machine_id, int64_t last, json_t **out)
{
	static const char sql[] =
		"SELECT recent.id, run_order.name, suite.name FROM"
		" (SELECT * FROM run WHERE machine_id = $1 ORDER BY position DESC, id DESC LIMIT $2) recent"
		" JOIN run_order ON run_order.id = order_id JOIN suite ON suite.id = suite_id"
		" ORDER BY position, recent.id";
	SCOPED(transaction) snapshot = NULL;
	SCOPED(rows) runs = NULL;
	TRY(db_begin_snapshot(db, &snapshot));
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id), db_i64(last)), &runs));
	size_t count = rows_count(runs);
	if (!count)
		return error_new(ERR_NOT_FOUND, "there is no machine %" PRId64 " with runs", machine_id);

	AUTO_FREE struct grid_run *columns = xreallocarray(NULL, count, sizeof *columns);
	for (size_t i = 0; i < count; i++)
		columns[i] = (struct grid_run){ rows_i64(runs, i, 0), i };
	SCOPED(measures) measures = NULL;
	SCOPED(grid) grid = NULL;
	TRY(measures_load(db, rows_text(runs, 0, 2), &measures));
	TRY(grid_fetch(db, measures, columns, count, 0, &grid));
	TRY(grid_fill(grid));
	*out = describe(grid, runs);
	return NULL;
}

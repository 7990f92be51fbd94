/* Steps are searched for only near the orders that changed, so the work does not grow with the history. */
#include "db/analysis/step_update.h"

#include "compare/history/failures.h"
#include "db/alerts.h"
#include "db/analysis/older_values.h"
#include "db/analysis/step_matching.h"

/* A changed order may add, move or remove steps up to so many orders away. */
enum { UPDATE_RADIUS = 16 };
/* A window updates at most so many orders, and the search reads so many more before it and after it. */
enum { LONGEST_WINDOW = 56, ORDERS_BEFORE = 47, ORDERS_AFTER = 24 };

/* For a test that has no value in those before it, so many of them may give way to older orders that have one. */
enum { OLDER_ORDERS = 24 };

_Static_assert(ORDERS_BEFORE + LONGEST_WINDOW + ORDERS_AFTER <= SERIES_LIMIT, "a window must fit a series");

struct window_search {
	struct timeline *timeline;
	struct window window;
	size_t orders[SERIES_LIMIT]; /* For each column, its index in the timeline. */
	uint32_t machine_fields[SERIES_LIMIT];
	struct entry_search search;
	struct older_search returned; /* The tests whose first value in the columns lies in the window. */
};

static size_t shifted(size_t index, size_t by)
{
	return index == SIZE_MAX ? SIZE_MAX : index + by;
}

/* Notes where the series is back at a stored entry's old level, in case the entry is not found again. */
static void note_undone(const struct window_search *work, const struct series *series, struct stored_step *stored)
{
	struct step step = stored->step;
	size_t first = work->window.first;
	step.previous -= first;
	step.at -= first;
	step.last -= first;
	stored->undone = shifted(step_undone_at(series, &step), first);
}

/* `test` is NULL for the suite. */
static void check_stored_steps(const struct window_search *work, const struct matrix_test *test,
			       const enum outcome_in_run *outcomes)
{
	struct timeline *timeline = work->timeline;
	const struct window *window = &work->window;
	size_t columns = work->search.columns, count = timeline->steps.count;
	int64_t id = test ? test->id : 0;
	size_t end = timeline_first_step(timeline, count, id + 1, 0);
	for (size_t at = timeline_first_step(timeline, count, id, 0); at < end; at++) {
		struct stored_step *stored = &timeline->steps.items[at];
		const struct step *step = &stored->step;
		if (step->kind == KIND_FAILURE && test) {
			size_t from = MAX(step->at, window->first) - window->first;
			stored->undone = shifted(failures_end(outcomes, columns, from), window->first);
		} else if (step->previous >= window->first && step->previous < window->to &&
			   (step->kind == KIND_DRIFT || window_has(window, step))) {
			const struct machine_model *model = &work->search.models[stored->measure];
			struct series series;
			if (test) {
				machine_model_series(model, test->points + stored->measure * columns, SIZE_MAX,
						     &series);
				machine_model_restore_suite(model, &series);
			}
			note_undone(work, test ? &series : &model->suite, stored);
		}
	}
}

/* The confirmed steps of a test, or of the suite, by the search's columns. So is the way back of one that is fixed. */
static struct entries known_entries(const struct window_search *work, int64_t test_id)
{
	const struct timeline *timeline = work->timeline;
	struct entries known = { 0 };
	size_t first = work->window.first, end = timeline_first_step(timeline, timeline->steps.count, test_id + 1, 0);
	for (size_t at = timeline_first_step(timeline, timeline->steps.count, test_id, 0); at < end; at++) {
		const struct stored_step *stored = &timeline->steps.items[at];
		const struct step *step = &stored->step;
		if (step->kind != KIND_STEP || !step->confirmed)
			continue;
		if (step->previous >= first && step->previous < step->at)
			vector_push(&known, { .row = stored->measure,
					      .step = { .previous = step->previous - first,
							.at = step->at - first,
							.size = step->size } });
		bool has_way_back = at + 1 < end && stored[1].family == stored->family &&
				    stored[1].step.at == stored->fixed && stored[1].step.confirmed;
		if (stored->fixed != NO_INDEX && stored->fixed > MAX(step->at, first) && !has_way_back)
			vector_push(&known, { .row = stored->measure,
					      .step = { .previous = stored->fixed - 1 - first,
							.at = stored->fixed - first,
							.size = -step->size } });
	}
	return known;
}

static void begin_search(void *context, const struct test_sample *sample)
{
	struct window_search *work = context;
	AUTO_VECTOR struct entries known = known_entries(work, 0);
	entry_search_begin(&work->search, *sample, &known);
	check_stored_steps(work, NULL, NULL);
}

static bool starts_in_window(const struct window_search *work, const struct matrix_test *test)
{
	size_t columns = work->search.columns;
	for (size_t column = 0; column < columns; column++)
		for (size_t row = 0; row < work->search.row_count; row++)
			if (point_is_usable(test->points[row * columns + column]))
				return work->window.first + column >= work->window.from;
	return false;
}

static void search_test(void *context, const struct matrix_test *test)
{
	struct window_search *work = context;
	struct entry_search *search = &work->search;
	AUTO_VECTOR struct entries known = known_entries(work, test->id);
	entry_search_add_test(search, (size_t)test->id, test->points, &known);

	enum outcome_in_run outcomes[SERIES_LIMIT];
	for (size_t column = 0; column < search->columns; column++)
		outcomes[column] = !test->cells[column].present ? RUN_LACKS_TEST
				   : test->cells[column].failed ? RUN_FAILS_TEST
								: RUN_PASSES_TEST;
	struct steps failures;
	failures_find(outcomes, search->columns, &failures);
	for (size_t i = 0; i < failures.count; i++)
		vector_push(&search->found,
			    { .test = (size_t)test->id, .row = search->row_count, .step = failures.items[i] });
	check_stored_steps(work, test, outcomes);
	if (starts_in_window(work, test))
		vector_push(&work->returned.tests, { .id = test->id });
}

static void begin_older_search(void *context, const struct test_sample *sample)
{
	entry_search_begin(&((struct window_search *)context)->search, *sample, &(struct entries){ 0 });
}

static void search_returned_test(void *context, const struct matrix_test *test)
{
	struct window_search *work = context;
	if (older_search_wants(&work->returned, test->id))
		entry_search_add_test(&work->search, (size_t)test->id, test->points, &(struct entries){ 0 });
}

/* Searches the columns' orders. What is found then refers to the timeline's orders. */
static struct error *search_columns(struct db *db, struct window_search *work, struct matrix_visitor visitor)
{
	const struct timeline *timeline = work->timeline;
	AUTO_VECTOR VECTOR(struct matrix_run) runs = { 0 };
	for (size_t column = 0; column < work->search.columns; column++) {
		const struct timeline_order *order = &timeline->orders.items[work->orders[column]];
		work->machine_fields[column] = order->machine_fields;
		for (size_t i = 0; i < order->run_count; i++)
			vector_push(&runs, { .id = timeline->runs.items[order->first_run + i], .column = column });
	}
	SCOPED(metric_matrix) matrix = NULL;
	TRY(metric_matrix_fetch(db, timeline->measures, runs.items, runs.count, &matrix));
	visitor.context = work;
	work->search.machine_fields = work->machine_fields;
	TRY(metric_matrix_visit(matrix, &visitor));
	entry_search_end(&work->search);
	vector_for_each(entry, &work->search.found) {
		struct step *step = &entry->step;
		step->previous = step->previous == SIZE_MAX ? SIZE_MAX : work->orders[step->previous];
		step->at = work->orders[step->at];
		step->last = shifted(step->last, work->window.first);
	}
	return NULL;
}

/* Adds the step with which a test has come back, after it was absent or failing in all the earlier columns. */
static struct error *search_returned_tests(struct db *db, struct window_search *work)
{
	const struct timeline *timeline = work->timeline;
	size_t first = work->window.first;
	TRY(older_search_series(db, &work->returned, timeline->machine_id,
				first ? timeline->orders.items[first - 1].position : -1));
	size_t count = work->returned.found.count, index = first;
	if (!count)
		return NULL;
	struct window_search again = *work;
	again.search = (struct entry_search){ .rows = work->search.rows,
					      .row_count = work->search.row_count,
					      .columns = work->search.columns };
	vector_for_each(order, &work->returned.found) {
		while (index > 0 && timeline->orders.items[index].position > order->position)
			index--;
		again.orders[--count] = index;
	}
	struct error *err = search_columns(
		db, &again, (struct matrix_visitor){ .begin = begin_older_search, .visit = search_returned_test });
	vector_for_each(entry, &again.search.found)
		if (entry->test != NO_TEST && entry->step.kind == KIND_STEP && entry->step.previous < first &&
		    entry->step.at >= work->window.from)
			vector_push(&work->search.found, *entry);
	entry_search_clear(&again.search);
	return err;
}

static struct error *update_window(struct db *db, struct timeline *timeline, size_t from, size_t to)
{
	const struct measures *measures = timeline->measures;
	AUTO_FREE struct entry_row *rows = xcalloc(measures->list.count, sizeof *rows);
	for (size_t row = 0; row < measures->list.count; row++)
		rows[row] = (struct entry_row){ .traits = measures->list.items[row].traits,
						.family = timeline_family(timeline, row) };
	size_t first = from - MIN(from, ORDERS_BEFORE),
	       columns = MIN(to + ORDERS_AFTER, timeline->orders.count) - first;
	struct window_search work = {
		.timeline = timeline,
		.window = { .first = first, .from = from, .to = to, .is_last = to == timeline->orders.count },
		.search = { .rows = rows, .row_count = measures->list.count, .columns = columns },
		.returned = { .suite = measures->suite, .most_orders = OLDER_ORDERS },
	};
	for (size_t column = 0; column < columns; column++)
		work.orders[column] = first + column;
	struct error *err =
		search_columns(db, &work, (struct matrix_visitor){ .begin = begin_search, .visit = search_test })
			?: search_returned_tests(db, &work);
	if (!err)
		steps_match(timeline, &work.window, &work.search);
	entry_search_clear(&work.search);
	older_search_clear(&work.returned);
	return err;
}

/* Merges the overlapping ranges around the changed orders, and updates each merged range window by window. */
static struct error *update_around_changes(struct db *db, struct timeline *timeline)
{
	size_t count = timeline->orders.count, from = 0, to = 0;
	for (size_t at = 0; at <= count; at++) {
		if (at < count && !timeline->orders.items[at].changed)
			continue;
		size_t low = at == count ? SIZE_MAX : at - MIN(at, UPDATE_RADIUS);
		if (low > to) {
			for (; from < to; from += LONGEST_WINDOW)
				TRY(update_window(db, timeline, from, MIN(from + LONGEST_WINDOW, to)));
			from = low;
		}
		to = MIN(at + UPDATE_RADIUS + 1, count);
	}
	return NULL;
}

/* A provisional entry whose runs were the last, and have been deleted, lies in no window. */
static void withdraw_past_the_end(struct timeline *timeline)
{
	vector_for_each(stored, &timeline->steps)
		if (stored->step.at >= timeline->orders.count && !stored->step.confirmed && !stored->is_triaged)
			stored->is_withdrawn = true;
}

struct error *steps_update(struct db *db, int64_t machine_id)
{
	/*
	 * Take the list of changed orders before reading the runs. A run that is stored in between is then analysed
	 * twice, whereas the other way round it would be missed.
	 */
	SCOPED(rows) due = NULL;
	TRY(db_query(db, "DELETE FROM analysis_due WHERE machine_id = $1 RETURNING order_id, next_order_id",
		     DB_ARGS(db_i64(machine_id)), &due));
	SCOPED(timeline) timeline = NULL;
	if (rows_count(due))
		TRY(timeline_load(db, machine_id, due, &timeline));
	if (!timeline)
		return NULL;
	TRY(update_around_changes(db, timeline));
	withdraw_past_the_end(timeline);
	steps_mark_fixed(timeline);
	TRY(timeline_save(db, timeline));
	TRY(timeline_save_culprits(db, timeline));
	return alerts_queue(db, machine_id);
}

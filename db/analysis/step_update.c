/* Steps are searched for only near the orders that changed, so the work does not grow with the history. */
#include "db/analysis/step_update.h"

#include "db/alerts.h"
#include "db/analysis/timeline.h"

/* A changed order may add, move or remove steps up to so many orders away. */
enum { UPDATE_RADIUS = 16 };
/* A window updates at most so many orders, and the search reads so many more on each side of it. */
enum { LONGEST_WINDOW = 64, CONTEXT_ORDERS = 24 };
/* A step that is found again this near to where it was is the same step. */
enum { SAME_STEP_DISTANCE = 3 };
_Static_assert(LONGEST_WINDOW + 2 * CONTEXT_ORDERS <= SERIES_LIMIT, "a window must fit a series");

/* The steps at the orders [from, to) are updated. The matrix's first column is the order `first`. */
struct window {
	size_t first, from, to;
	struct metric_matrix *matrix;
};

static bool is_in_window(const struct window *window, size_t index)
{
	return index >= window->from && index < window->to;
}

static bool same_step(const struct step *a, const struct step *b)
{
	return a->at == b->at && a->previous == b->previous && a->before == b->before && a->after == b->after &&
	       a->confirmed == b->confirmed && a->same_binary == b->same_binary;
}

static void update_step(const struct timeline *timeline, const struct window *window, const struct matrix_test *test,
			struct stored_step *stored, struct step step)
{
	const struct timeline_order *orders = timeline->orders.items;
	bool new_or_moved = stored->withdrawn || stored->step.at != step.at || stored->step.previous != step.previous;
	if (new_or_moved || orders[step.at].changed || orders[step.previous].changed) {
		bool is_time =
			stored->measure == 0 || timeline->measures->list.items[stored->measure].traits.follows_binary;
		bool profiled = test->cells[step.previous - window->first].has_profile &&
				test->cells[step.at - window->first].has_profile;
		stored->culprits = is_time && profiled ? CULPRITS_FIND : stored->id ? CULPRITS_CLEAR : CULPRITS_KEEP;
	}
	stored->dirty |= new_or_moved || !same_step(&stored->step, &step);
	stored->step = step;
	stored->withdrawn = stored->order_deleted = false;
}

/* Pairs the steps that were just found in one series with its stored ones. */
struct matching {
	size_t begin, end; /* The stored ones, as indexes into the timeline's steps. */
	struct found_step {
		struct step step;
		size_t match; /* One of those indexes, or NO_INDEX. */
	} found[SERIES_LIMIT];
	size_t count;
};

static bool is_matched(const struct matching *matching, size_t stored)
{
	for (size_t i = 0; i < matching->count; i++)
		if (matching->found[i].match == stored)
			return true;
	return false;
}

/* The nearest pairs are matched first. A matched step keeps its id, and so its triage. */
static void match_steps(const struct timeline *timeline, struct matching *matching)
{
	for (size_t distance = 0; distance <= SAME_STEP_DISTANCE; distance++) {
		for (size_t i = 0; i < matching->count; i++) {
			const struct step *found = &matching->found[i].step;
			for (size_t at = matching->begin; at < matching->end && matching->found[i].match == NO_INDEX;
			     at++) {
				const struct step *old = &timeline->steps.items[at].step;
				if (old->verdict == found->verdict &&
				    (old->at + distance == found->at || found->at + distance == old->at) &&
				    !is_matched(matching, at))
					matching->found[i].match = at;
			}
		}
	}
}

static void update_series(struct timeline *timeline, const struct window *window, const struct matrix_test *test,
			  size_t measure, struct matching *matching)
{
	match_steps(timeline, matching);
	for (size_t i = 0; i < matching->count; i++) {
		struct step step = matching->found[i].step;
		struct stored_step *stored =
			matching->found[i].match == NO_INDEX ? NULL : &timeline->steps.items[matching->found[i].match];
		if (!is_in_window(window, step.at) && !(stored && is_in_window(window, stored->step.at)))
			continue;
		if (!stored) {
			stored = vector_add(&timeline->steps);
			*stored = (struct stored_step){
				.test_id = test->id, .measure = measure, .fixed = NO_INDEX, .withdrawn = true
			};
		}
		update_step(timeline, window, test, stored, step);
		stored->found_again = true;
	}
}

/* Among the first `sorted` steps, the index of the first that does not come before this series. */
static size_t series_start(const struct timeline *timeline, size_t sorted, int64_t test_id, size_t measure)
{
	size_t low = 0;
	for (size_t high = sorted; low < high;) {
		const struct stored_step *middle = &timeline->steps.items[(low + high) / 2];
		if (middle->test_id < test_id || (middle->test_id == test_id && middle->measure < measure))
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	}
	return low;
}

static bool has_main_metric(const struct metric_matrix *matrix, const struct matrix_test *test)
{
	for (size_t column = 0; matrix->measures->metric_count && column < matrix->columns; column++)
		if (test->points[column].samples)
			return true;
	return false;
}

static void update_test(struct timeline *timeline, const struct window *window, const struct matrix_test *test,
			size_t sorted)
{
	const struct measures *measures = timeline->measures;
	size_t columns = window->matrix->columns;
	/* Steps in the profiles' totals are searched for only if the test does not report the main metric. */
	size_t count = has_main_metric(window->matrix, test) ? measures->metric_count : measures->list.count;
	for (size_t measure = 0; measure < count; measure++) {
		struct step steps[SERIES_LIMIT];
		struct matching matching;
		matching.count = steps_find(test->points + measure * columns, columns,
					    measures->list.items[measure].traits, steps);
		if (!matching.count)
			continue;
		for (size_t i = 0; i < matching.count; i++) {
			steps[i].at += window->first;
			steps[i].previous += window->first;
			matching.found[i] = (struct found_step){ .step = steps[i], .match = NO_INDEX };
		}
		matching.begin = series_start(timeline, sorted, test->id, measure);
		matching.end = series_start(timeline, sorted, test->id, measure + 1);
		update_series(timeline, window, test, measure, &matching);
	}
}

struct window_visit {
	struct timeline *timeline;
	const struct window *window;
	size_t sorted; /* So many of the timeline's steps are in order. New ones are appended after them. */
};

static void visit_test(void *context, const struct matrix_test *test)
{
	const struct window_visit *visit = context;
	update_test(visit->timeline, visit->window, test, visit->sorted);
}

static struct error *update_window(struct db *db, struct timeline *timeline, size_t from, size_t to)
{
	struct window window = { .first = from - MIN(from, CONTEXT_ORDERS), .from = from, .to = to };
	AUTO_VECTOR VECTOR(struct matrix_run) runs = { 0 };
	for (size_t at = window.first; at < MIN(to + CONTEXT_ORDERS, timeline->orders.count); at++)
		for (size_t i = 0; i < timeline->orders.items[at].run_count; i++)
			vector_push(&runs, { .id = timeline->runs.items[timeline->orders.items[at].first_run + i],
					     .column = at - window.first });
	SCOPED(metric_matrix) matrix = NULL;
	TRY(metric_matrix_fetch(db, timeline->measures, runs.items, runs.count, 0, &matrix));
	window.matrix = matrix;

	TRY(metric_matrix_visit(
		matrix, visit_test,
		&(struct window_visit){ .timeline = timeline, .window = &window, .sorted = timeline->steps.count }));
	vector_for_each(stored, &timeline->steps) {
		if (is_in_window(&window, stored->step.at) && !stored->found_again && !stored->withdrawn)
			stored->withdrawn = stored->dirty = true;
	}
	timeline_sort_steps(timeline);
	return NULL;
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

/* A regression is fixed by the first later improvement in its series that undoes it. */
static void mark_fixed_steps(struct timeline *timeline)
{
	const struct stored_step *end = timeline->steps.items + timeline->steps.count;
	vector_for_each(stored, &timeline->steps) {
		size_t fixed = NO_INDEX;
		for (const struct stored_step *later = stored + 1;
		     stored->step.verdict == VERDICT_REGRESSED && fixed == NO_INDEX && later < end &&
		     later->test_id == stored->test_id && later->measure == stored->measure;
		     later++)
			if (!later->withdrawn && later->step.verdict == VERDICT_IMPROVED &&
			    step_is_undone(stored->step.before, stored->step.after, later->step.after))
				fixed = later->step.at;
		stored->dirty |= fixed != stored->fixed;
		stored->fixed = fixed;
	}
}

static void mark_changed_orders(struct timeline *timeline, const struct rows *due)
{
	for (size_t row = 0; row < rows_count(due) && timeline->orders.count; row++) {
		size_t index = timeline_find(timeline, rows_i64(due, row, 0));
		/*
		 * A deleted order is not in the timeline, so mark the order that followed it, or the last one if none
		 * did. If that follower was deleted too, it has a row of its own in `due`, which marks the same place.
		 */
		if (index == NO_INDEX)
			index = rows_is_null(due, row, 1) ? timeline->orders.count - 1
							  : timeline_find(timeline, rows_i64(due, row, 1));
		if (index != NO_INDEX)
			timeline->orders.items[index].changed = true;
	}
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
		TRY(timeline_load(db, machine_id, &timeline));
	if (!timeline)
		return NULL;
	mark_changed_orders(timeline, due);
	TRY(update_around_changes(db, timeline));
	mark_fixed_steps(timeline);
	TRY(timeline_save(db, timeline));
	TRY(timeline_save_culprits(db, timeline));
	return alerts_queue(db, machine_id);
}

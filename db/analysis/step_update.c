/* Only the orders near a change are judged again, so the work does not grow with the history. */
#include "db/analysis/step_update.h"

#include "db/alerts.h"
#include "db/analysis/timeline.h"

/* How far a changed order reaches, how many more orders inform the judgement, and the most that are judged at once. */
enum { UPDATE_RADIUS = 16, CONTEXT_ORDERS = 24, LONGEST_WINDOW = 64 };
/* A step that is found again this near to where it was is the same step. */
enum { SAME_STEP_DISTANCE = 3 };
_Static_assert(LONGEST_WINDOW + 2 * CONTEXT_ORDERS <= SERIES_LIMIT, "a window must fit a series");

/* The places [from, to) are judged, in a grid whose first column is the place `first`. */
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

/* The stored steps of one series, as indexes into the timeline's, and those that the window shows. */
struct matching {
	size_t begin, end;
	struct step found[SERIES_LIMIT];
	size_t match[SERIES_LIMIT], count;
};

static bool is_matched(const struct matching *matching, size_t stored)
{
	for (size_t i = 0; i < matching->count; i++)
		if (matching->match[i] == stored)
			return true;
	return false;
}

static void match_steps(const struct timeline *timeline, struct matching *matching)
{
	for (size_t i = 0; i < matching->count; i++)
		matching->match[i] = NO_INDEX;
	for (size_t distance = 0; distance <= SAME_STEP_DISTANCE; distance++) {
		for (size_t i = 0; i < matching->count; i++) {
			const struct step *found = &matching->found[i];
			for (size_t at = matching->begin; at < matching->end && matching->match[i] == NO_INDEX; at++) {
				const struct step *old = &timeline->steps.items[at].step;
				if (old->verdict == found->verdict &&
				    (old->at + distance == found->at || found->at + distance == old->at) &&
				    !is_matched(matching, at))
					matching->match[i] = at;
			}
		}
	}
}

static void update_series(struct timeline *timeline, const struct window *window, const struct matrix_test *test,
			  size_t measure, struct matching *matching)
{
	match_steps(timeline, matching);
	for (size_t i = 0; i < matching->count; i++) {
		struct step step = matching->found[i];
		struct stored_step *stored =
			matching->match[i] == NO_INDEX ? NULL : &timeline->steps.items[matching->match[i]];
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

/* The first of the sorted steps that does not come before this series. */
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
	/* A profile's total stands in for a run time that nobody reports. */
	size_t count = has_main_metric(window->matrix, test) ? measures->metric_count : measures->list.count;
	for (size_t measure = 0; measure < count; measure++) {
		struct matching matching;
		matching.count = steps_find(test->points + measure * columns, columns,
					    measures->list.items[measure].traits, matching.found);
		if (!matching.count)
			continue;
		for (size_t i = 0; i < matching.count; i++) {
			matching.found[i].at += window->first;
			matching.found[i].previous += window->first;
		}
		matching.begin = series_start(timeline, sorted, test->id, measure);
		matching.end = series_start(timeline, sorted, test->id, measure + 1);
		update_series(timeline, window, test, measure, &matching);
	}
}

struct window_visit {
	struct timeline *timeline;
	const struct window *window;
	size_t sorted;
};

static void visit_test(void *context, const struct matrix_test *test)
{
	const struct window_visit *window_visit = context;
	update_test(window_visit->timeline, window_visit->window, test, window_visit->sorted);
}

static struct error *update_window(struct db *db, struct timeline *timeline, size_t from, size_t to)
{
	struct window window = { from - MIN(from, CONTEXT_ORDERS), from, to };
	AUTO_VECTOR VECTOR(struct matrix_run) runs = { 0 };
	for (size_t at = window.first; at < MIN(to + CONTEXT_ORDERS, timeline->orders.count); at++)
		for (size_t i = 0; i < timeline->orders.items[at].run_count; i++)
			vector_push(&runs, { timeline->runs.items[timeline->orders.items[at].first_run + i],
					     at - window.first });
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
		/* If the next order has gone too, its own row marks the place. */
		if (index == NO_INDEX)
			index = rows_is_null(due, row, 1) ? timeline->orders.count - 1
							  : timeline_find(timeline, rows_i64(due, row, 1));
		if (index != NO_INDEX)
			timeline->orders.items[index].changed = true;
	}
}

struct error *steps_update(struct db *db, int64_t machine_id)
{
	/* Taken before the runs are read, so that a run which commits in between is analysed twice and not never. */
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

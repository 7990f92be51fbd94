/* Only the orders near a change are judged again, so the work does not grow with the history. */
#include "db/analysis/step_revision.h"

#include "db/alerts.h"
#include "db/analysis/timeline.h"

/* How far a changed order reaches, how many more orders inform the judgement, and the most that are judged at once. */
enum { REACH = 16, CONTEXT = 24, MOST_JUDGED = 64 };
/* A step that is found again this near to where it was is the same step. */
enum { SAME_STEP_DISTANCE = 3 };
_Static_assert(MOST_JUDGED + 2 * CONTEXT <= SERIES_LIMIT, "a window must fit a series");

/* The places [from, to) are judged, in a grid whose first column is the place `first`. */
struct window {
	size_t first, from, to;
	struct metric_matrix *matrix;
};

static bool is_judged(const struct window *window, size_t place)
{
	return place >= window->from && place < window->to;
}

static bool same_step(const struct step *a, const struct step *b)
{
	return a->at == b->at && a->previous == b->previous && a->before == b->before && a->after == b->after &&
	       a->confirmed == b->confirmed && a->same_binary == b->same_binary;
}

static void revise_step(const struct timeline *timeline, const struct window *window, const struct matrix_test *test,
			struct stored_step *stored, struct step step)
{
	const struct place *places = timeline->places.items;
	bool elsewhere = stored->withdrawn || stored->step.at != step.at || stored->step.previous != step.previous;
	if (elsewhere || places[step.at].changed || places[step.previous].changed) {
		bool is_time =
			stored->measure == 0 || timeline->measures->list.items[stored->measure].traits.follows_binary;
		bool profiled = test->cells[step.previous - window->first].has_profile &&
				test->cells[step.at - window->first].has_profile;
		stored->culprits = is_time && profiled ? CULPRITS_WANTED : stored->id ? CULPRITS_NONE : CULPRITS_KEPT;
	}
	stored->dirty |= elsewhere || !same_step(&stored->step, &step);
	stored->step = step;
	stored->withdrawn = stored->adrift = false;
}

/* The stored steps of one series, as indexes into the timeline's, and those that the window shows. */
struct revision {
	size_t begin, end;
	struct step found[SERIES_LIMIT];
	size_t match[SERIES_LIMIT], count;
};

static bool is_matched(const struct revision *revision, size_t stored)
{
	for (size_t i = 0; i < revision->count; i++)
		if (revision->match[i] == stored)
			return true;
	return false;
}

static void match_steps(const struct timeline *timeline, struct revision *revision)
{
	for (size_t i = 0; i < revision->count; i++)
		revision->match[i] = NOWHERE;
	for (size_t distance = 0; distance <= SAME_STEP_DISTANCE; distance++) {
		for (size_t i = 0; i < revision->count; i++) {
			const struct step *found = &revision->found[i];
			for (size_t at = revision->begin; at < revision->end && revision->match[i] == NOWHERE; at++) {
				const struct step *old = &timeline->steps.items[at].step;
				if (old->verdict == found->verdict &&
				    (old->at + distance == found->at || found->at + distance == old->at) &&
				    !is_matched(revision, at))
					revision->match[i] = at;
			}
		}
	}
}

static void revise_series(struct timeline *timeline, const struct window *window, const struct matrix_test *test,
			  size_t measure, struct revision *revision)
{
	match_steps(timeline, revision);
	for (size_t i = 0; i < revision->count; i++) {
		struct step step = revision->found[i];
		struct stored_step *stored =
			revision->match[i] == NOWHERE ? NULL : &timeline->steps.items[revision->match[i]];
		if (!is_judged(window, step.at) && !(stored && is_judged(window, stored->step.at)))
			continue;
		if (!stored) {
			stored = vector_add(&timeline->steps);
			*stored = (struct stored_step){
				.test_id = test->id, .measure = measure, .fixed = NOWHERE, .withdrawn = true
			};
		}
		revise_step(timeline, window, test, stored, step);
		stored->upheld = true;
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

static void judge_test(struct timeline *timeline, const struct window *window, const struct matrix_test *test,
		       size_t sorted)
{
	const struct measures *measures = timeline->measures;
	size_t columns = window->matrix->columns;
	/* A profile's total stands in for a run time that nobody reports. */
	size_t count = has_main_metric(window->matrix, test) ? measures->metric_count : measures->list.count;
	for (size_t measure = 0; measure < count; measure++) {
		struct revision revision;
		revision.count = steps_find(test->points + measure * columns, columns,
					    measures->list.items[measure].traits, revision.found);
		if (!revision.count)
			continue;
		for (size_t i = 0; i < revision.count; i++) {
			revision.found[i].at += window->first;
			revision.found[i].previous += window->first;
		}
		revision.begin = series_start(timeline, sorted, test->id, measure);
		revision.end = series_start(timeline, sorted, test->id, measure + 1);
		revise_series(timeline, window, test, measure, &revision);
	}
}

struct judging {
	struct timeline *timeline;
	const struct window *window;
	size_t sorted;
};

static void visit_test(void *context, const struct matrix_test *test)
{
	const struct judging *judging = context;
	judge_test(judging->timeline, judging->window, test, judging->sorted);
}

static struct error *judge_window(struct db *db, struct timeline *timeline, size_t from, size_t to)
{
	struct window window = { from - MIN(from, CONTEXT), from, to };
	AUTO_VECTOR VECTOR(struct matrix_run) runs = { 0 };
	for (size_t at = window.first; at < MIN(to + CONTEXT, timeline->places.count); at++)
		for (size_t i = 0; i < timeline->places.items[at].run_count; i++)
			vector_push(&runs, { timeline->runs.items[timeline->places.items[at].first_run + i],
					     at - window.first });
	SCOPED(metric_matrix) matrix = NULL;
	TRY(metric_matrix_fetch(db, timeline->measures, runs.items, runs.count, 0, &matrix));
	window.matrix = matrix;

	TRY(metric_matrix_visit(
		matrix, visit_test,
		&(struct judging){ .timeline = timeline, .window = &window, .sorted = timeline->steps.count }));
	vector_for_each(stored, &timeline->steps) {
		if (is_judged(&window, stored->step.at) && !stored->upheld && !stored->withdrawn)
			stored->withdrawn = stored->dirty = true;
	}
	timeline_sort_steps(timeline);
	return NULL;
}

static struct error *judge_around_changes(struct db *db, struct timeline *timeline)
{
	size_t count = timeline->places.count, from = 0, to = 0;
	for (size_t at = 0; at <= count; at++) {
		if (at < count && !timeline->places.items[at].changed)
			continue;
		size_t low = at == count ? SIZE_MAX : at - MIN(at, REACH);
		if (low > to) {
			for (; from < to; from += MOST_JUDGED)
				TRY(judge_window(db, timeline, from, MIN(from + MOST_JUDGED, to)));
			from = low;
		}
		to = MIN(at + REACH + 1, count);
	}
	return NULL;
}

static void notice_fixes(struct timeline *timeline)
{
	const struct stored_step *end = timeline->steps.items + timeline->steps.count;
	vector_for_each(stored, &timeline->steps) {
		size_t fixed = NOWHERE;
		for (const struct stored_step *later = stored + 1;
		     stored->step.verdict == VERDICT_REGRESSED && fixed == NOWHERE && later < end &&
		     later->test_id == stored->test_id && later->measure == stored->measure;
		     later++)
			if (!later->withdrawn && later->step.verdict == VERDICT_IMPROVED &&
			    step_is_undone(stored->step.before, stored->step.after, later->step.after))
				fixed = later->step.at;
		stored->dirty |= fixed != stored->fixed;
		stored->fixed = fixed;
	}
}

static void mark_changes(struct timeline *timeline, const struct rows *due)
{
	for (size_t row = 0; row < rows_count(due) && timeline->places.count; row++) {
		size_t place = timeline_find(timeline, rows_i64(due, row, 0));
		/* If the next order has gone too, its own row marks the place. */
		if (place == NOWHERE)
			place = rows_is_null(due, row, 1) ? timeline->places.count - 1
							  : timeline_find(timeline, rows_i64(due, row, 1));
		if (place != NOWHERE)
			timeline->places.items[place].changed = true;
	}
}

struct error *steps_revise(struct db *db, int64_t machine_id)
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
	mark_changes(timeline, due);
	TRY(judge_around_changes(db, timeline));
	notice_fixes(timeline);
	TRY(timeline_save(db, timeline));
	TRY(timeline_save_culprits(db, timeline));
	return alerts_queue(db, machine_id);
}

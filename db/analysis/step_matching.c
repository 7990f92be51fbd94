#include "db/analysis/step_matching.h"

#include <math.h>

static void set_fixed(struct stored_step *stored, size_t fixed)
{
	stored->dirty |= fixed != stored->fixed;
	stored->fixed = fixed;
}

/* The nearest of the stored ones that has no match yet and is at most `reach` away, or NO_INDEX. */
static size_t find_match(const struct timeline *timeline, size_t sorted, const struct entry *entry, size_t reach)
{
	int64_t test_id = entry->test == NO_TEST ? 0 : (int64_t)entry->test;
	size_t family = timeline_family(timeline, entry->row), nearest = NO_INDEX, least = reach + 1;
	size_t end = timeline_first_step(timeline, sorted, test_id, family + 1);
	for (size_t at = timeline_first_step(timeline, sorted, test_id, family); at < end; at++) {
		const struct stored_step *stored = &timeline->steps.items[at];
		bool has_ended = stored->step.kind == KIND_DRIFT && stored->fixed <= entry->step.at;
		size_t distance =
			stored->is_matched || has_ended ? SIZE_MAX : step_distance(&stored->step, &entry->step);
		if (distance < least) {
			least = distance;
			nearest = at;
		}
	}
	return nearest;
}

/* A search sees only the end of a long drift, so that is added to what is known of it. */
static struct step extend_drift(struct step known, struct step seen)
{
	if (seen.last < known.last)
		return known;
	if (seen.previous <= known.previous)
		return seen;
	double share = (double)(seen.last - MAX(known.last, seen.previous)) / (double)(seen.last - seen.previous);
	known.after *= pow(seen.after / seen.before, share);
	known.last = seen.last;
	return known;
}

static bool same_number(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

static bool same_step(const struct step *a, const struct step *b)
{
	return same_number(a->before, b->before) && same_number(a->after, b->after) && a->confirmed == b->confirmed &&
	       a->same_binary == b->same_binary && (a->kind != KIND_DRIFT || a->last == b->last);
}

static bool can_have_culprits(const struct timeline *timeline, const struct stored_step *stored)
{
	const struct step *step = &stored->step;
	return stored->test_id && !(step->kind == KIND_DRIFT && stored->deleted_orders[PLACE_PREVIOUS]) &&
	       (stored->measure == 0 || timeline->measures->list.items[stored->measure].traits.follows_binary) &&
	       timeline->orders.items[step->previous].profiled_run &&
	       timeline->orders.items[step_end(step)].profiled_run;
}

static void update_step(const struct timeline *timeline, struct stored_step *stored, const struct entry *entry)
{
	bool is_new = stored->step.verdict == VERDICT_UNCHANGED;
	stored->found_again = true;
	stored->is_withdrawn = false;
	if (stored->step.confirmed && !entry->step.confirmed)
		return;
	struct step step =
		!is_new && entry->step.kind == KIND_DRIFT ? extend_drift(stored->step, entry->step) : entry->step;
	bool has_moved = is_new || stored->step.at != step.at || stored->step.previous != step.previous ||
			 step_end(&stored->step) != step_end(&step);
	for (enum step_place place = 0; place < PLACES; place++) {
		/* The start of a long drift may lie in runs that have been pruned. */
		if (step.kind != KIND_DRIFT || place > PLACE_AT || step.at == entry->step.at) {
			has_moved |= stored->deleted_orders[place] != 0;
			stored->deleted_orders[place] = 0;
		}
	}
	stored->dirty |= has_moved || stored->measure != entry->row || !same_step(&stored->step, &step);
	stored->step = step;
	stored->measure = entry->row;
	if ((step.kind == KIND_STEP || step.kind == KIND_DRIFT) &&
	    (has_moved || timeline->orders.items[step_end(&step)].changed ||
	     timeline->orders.items[step.previous].changed)) {
		stored->dirty = true;
		stored->culprits = can_have_culprits(timeline, stored) ? CULPRITS_FIND
				   : stored->id			       ? CULPRITS_CLEAR
								       : CULPRITS_KEEP;
	}
	/* What is fixed stays so, unless the runs that showed it have changed. */
	if (stored->fixed <= step.at && step.kind == KIND_STEP)
		set_fixed(stored, NO_INDEX);
	for (size_t at = step.at; step.kind == KIND_STEP && at <= stored->fixed && stored->fixed != NO_INDEX; at++)
		if (timeline->orders.items[at].changed)
			set_fixed(stored, NO_INDEX);
}

static struct stored_step *add_step(struct timeline *timeline, const struct entry *entry)
{
	struct stored_step *stored = vector_add(&timeline->steps);
	*stored = (struct stored_step){ .test_id = entry->test == NO_TEST ? 0 : (int64_t)entry->test,
					.family = timeline_family(timeline, entry->row),
					.fixed = NO_INDEX,
					.undone = NO_INDEX };
	return stored;
}

/* Whether half of the tests have their own confirmed entries for this move of the suite, as when it had fewer tests. */
static bool is_listed_by_test(const struct timeline *timeline, const struct entry *entry, size_t test_count)
{
	size_t count = 0, family = timeline_family(timeline, entry->row);
	vector_for_each(stored, &timeline->steps)
		count += stored->id && stored->step.confirmed && stored->family == family &&
			 step_distance(&stored->step, &entry->step) == 0;
	return 2 * count > test_count;
}

static void settle_step(const struct window *window, struct stored_step *stored)
{
	bool is_lost = window_has(window, &stored->step) && !stored->found_again;
	bool is_kept = stored->step.confirmed || stored->is_triaged;
	stored->is_lost |= is_lost;
	stored->is_withdrawn |= is_lost && !is_kept;
	if (stored->undone < stored->fixed && (is_lost || stored->step.kind != KIND_STEP))
		set_fixed(stored, stored->undone);
	stored->is_matched = false;
	stored->undone = NO_INDEX;
}

void steps_match(struct timeline *timeline, const struct window *window, const struct entry_search *search)
{
	const struct entries *found = &search->found;
	size_t sorted = timeline->steps.count;
	AUTO_FREE size_t *matches = xcalloc(found->count + 1, sizeof *matches);
	/* Those that are where they were come first. */
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < found->count; i++) {
			if (round == 0 || matches[i] == NO_INDEX)
				matches[i] = find_match(timeline, sorted, &found->items[i], round ? SERIES_LIMIT : 0);
			if (matches[i] != NO_INDEX)
				timeline->steps.items[matches[i]].is_matched = true;
		}
	}
	for (size_t i = 0; i < found->count; i++) {
		const struct entry *entry = &found->items[i];
		struct stored_step *stored = matches[i] == NO_INDEX ? NULL : &timeline->steps.items[matches[i]];
		if (!window_has(window, &entry->step) && !(stored && window_has(window, &stored->step)))
			continue;
		if (!stored && entry->test == NO_TEST && is_listed_by_test(timeline, entry, search->test_count))
			continue;
		stored = stored ?: add_step(timeline, entry);
		update_step(timeline, stored, entry);
		if (entry->step.kind == KIND_FAILURE)
			set_fixed(stored, entry->step.last);
	}
	vector_for_each(stored, &timeline->steps)
		settle_step(window, stored);
	timeline_sort_steps(timeline);
}

static bool in_one_series(const struct stored_step *a, const struct stored_step *b)
{
	return a->test_id == b->test_id && a->family == b->family;
}

/* An entry whose own run no longer shows it is fixed at that run. */
static bool counts_as_later(const struct stored_step *later)
{
	return !later->is_withdrawn && later->step.confirmed && later->fixed != later->step.at;
}

/* Walks the entries that follow a regression: those of its series and, between them, those of the whole suite. */
struct later_steps {
	const struct stored_step *own, *own_end, *suite, *suite_end;
};

static struct later_steps later_steps_of(const struct timeline *timeline, const struct stored_step *stored)
{
	const struct stored_step *all = timeline->steps.items;
	size_t count = timeline->steps.count;
	struct later_steps later = {
		.own = stored + 1,
		.own_end = all + timeline_first_step(timeline, count, stored->test_id, stored->family + 1),
		.suite = all + timeline_first_step(timeline, count, 0, stored->family),
		.suite_end = all + timeline_first_step(timeline, count, 0, stored->family + 1),
	};
	while (later.suite < later.suite_end && (!stored->test_id || later.suite->step.at <= stored->step.at))
		later.suite++;
	return later;
}

/* NULL after the last. A test's own entry includes what the suite did at that order. */
static const struct stored_step *next_later_step(struct later_steps *later)
{
	bool has_own = later->own < later->own_end, has_suite = later->suite < later->suite_end;
	if (has_suite && (!has_own || later->suite->step.at < later->own->step.at))
		return later->suite++;
	later->suite += has_suite && has_own && later->suite->step.at == later->own->step.at;
	return has_own ? later->own++ : NULL;
}

/*
 * The levels of different entries are not comparable on a pool of machines, or across measures. So the regression's
 * level is carried forward by the ratios of those that follow it.
 */
static size_t undoing_order(const struct timeline *timeline, const struct stored_step *stored)
{
	double level = stored->step.after;
	struct later_steps walk = later_steps_of(timeline, stored);
	for (const struct stored_step *later; (later = next_later_step(&walk));) {
		const struct step *step = &later->step;
		bool has_ratio = step->before > 0 && step->after > 0 && level > 0,
		     is_own = later->test_id == stored->test_id;
		/*
		 * Of the suite's moves, only the one that takes back this very regression is known to include the test.
		 */
		if (!counts_as_later(later) ||
		    (!is_own && (!has_ratio || fabs(step->size + stored->step.size) > fabs(stored->step.size) / 4)))
			continue;
		level = has_ratio ? level * (step->after / step->before) : step->after;
		if (step->verdict == VERDICT_IMPROVED && !later->deleted_orders[PLACE_AT] &&
		    step_is_undone(stored->step.before, stored->step.after, level))
			return step->kind == KIND_DRIFT ? step->last : step->at;
	}
	return NO_INDEX;
}

/* Whether it was fixed by an improvement whose runs no longer show it. */
static bool has_lost_its_fix(const struct stored_step *stored, const struct stored_step *end)
{
	for (const struct stored_step *later = stored + 1; later < end && in_one_series(stored, later); later++)
		if (later->step.at == stored->fixed && later->step.verdict == VERDICT_IMPROVED &&
		    !counts_as_later(later))
			return true;
	return false;
}

/* Whether only a wrong order of the runs made it: its two runs have swapped, or have another entry between them now. */
static bool came_of_wrong_order(const struct timeline *timeline, const struct stored_step *stored)
{
	const struct step *step = &stored->step;
	if (!stored->is_lost || stored->found_again || step->kind != KIND_STEP)
		return false;
	size_t first = timeline_first_step(timeline, timeline->steps.count, stored->test_id, stored->family);
	for (const struct stored_step *other = timeline->steps.items + first; other < stored; other++)
		if (other->step.at > step->previous && other->step.at < step->at && other->step.kind == KIND_STEP &&
		    other->step.verdict == step->verdict && counts_as_later(other))
			return true;
	return stored->is_reversed;
}

void steps_mark_fixed(struct timeline *timeline)
{
	vector_for_each(stored, &timeline->steps)
		if (came_of_wrong_order(timeline, stored))
			set_fixed(stored, stored->step.at);
	const struct stored_step *end = timeline->steps.items + timeline->steps.count;
	vector_for_each(stored, &timeline->steps) {
		if (stored->step.verdict != VERDICT_REGRESSED || stored->step.kind == KIND_FAILURE ||
		    stored->deleted_orders[PLACE_FIXED])
			continue;
		size_t fixed = undoing_order(timeline, stored);
		if (fixed != NO_INDEX || has_lost_its_fix(stored, end))
			set_fixed(stored, fixed);
	}
}

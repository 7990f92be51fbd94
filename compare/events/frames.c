#include "compare/events/frames.h"

#include "compare/events/event_change.h"
#include "compare/stats.h"

/* How a function's own cost moved, over all its frames, in the direction of its verdict. */
struct function_sums {
	double excess, mean;
	size_t frames;
	double clear_excess; /* Of the frames that stand out. */
};

static double shifted_after(const struct framed_event *event, const struct frame_change *frame)
{
	return frame->own[AFTER] / event->functions[frame->function].shift;
}

static double own_mean(const struct framed_event *event, const struct frame_change *frame)
{
	return (frame->own[BEFORE] + shifted_after(event, frame)) / 2;
}

/* Positive if it goes the way of the function's verdict. */
static double own_excess(const struct framed_event *event, const struct frame_change *frame)
{
	double excess = shifted_after(event, frame) - frame->own[BEFORE];
	return event->functions[frame->function].verdict == VERDICT_REGRESSED ? excess : -excess;
}

static bool is_of_changed_function(const struct framed_event *event, const struct frame_change *frame)
{
	return frame > event->frames && event->functions[frame->function].verdict != VERDICT_UNCHANGED &&
	       frame->own[BEFORE] + frame->own[AFTER] > 0;
}

/* It moved by this share of what its function did, each relative to its own cost. */
static bool keeps_up(const struct framed_event *event, const struct frame_change *frame,
		     const struct function_sums *sums, double share)
{
	double excess = own_excess(event, frame);
	return excess > 0 && excess / own_mean(event, frame) >= share * sums->excess / sums->mean;
}

/* A one-sided z-test against sampling error, at a level that the function's frames share. */
static bool stands_out(const struct framed_event *event, const struct frame_change *frame,
		       const struct function_sums *sums)
{
	double periods =
		event->sample_period[BEFORE] + event->sample_period[AFTER] / event->functions[frame->function].shift;
	double critical_z = normal_quantile(FALSE_ALARM_RATE / (double)sums->frames);
	return keeps_up(event, frame, sums, 0.25) &&
	       own_excess(event, frame) > critical_z * sqrt(periods * own_mean(event, frame));
}

/* If the frames that stand out hold less than half of the change, it is spread over all that moved along. */
static void hand_down_verdicts(const struct framed_event *event)
{
	AUTO_FREE struct function_sums *sums = xcalloc(event->function_count + 1, sizeof *sums);
	AUTO_VECTOR VECTOR(struct frame_change *) candidates = { 0 };
	for (struct frame_change *frame = event->frames; frame < event->frames + event->frame_count; frame++) {
		if (!is_of_changed_function(event, frame))
			continue;
		vector_push(&candidates, frame);
		sums[frame->function].excess += own_excess(event, frame);
		sums[frame->function].mean += own_mean(event, frame);
		sums[frame->function].frames++;
	}
	vector_for_each(frame, &candidates)
		if (stands_out(event, *frame, &sums[(*frame)->function]))
			sums[(*frame)->function].clear_excess += own_excess(event, *frame);
	vector_for_each(frame, &candidates) {
		const struct function_sums *own = &sums[(*frame)->function];
		bool is_spread = own->clear_excess < own->excess / 2;
		if (stands_out(event, *frame, own) || (is_spread && keeps_up(event, *frame, own, 0.5)))
			(*frame)->verdict = event->functions[(*frame)->function].verdict;
	}
}

/* Of a frame that one side lacks. */
static enum side side_with(const struct frame_change *frame)
{
	return frame->cost[AFTER] > 0 ? AFTER : BEFORE;
}

/* A sign test: each of the frame's samples could as well have been among the other side's. */
static bool absence_is_significant(const struct framed_event *event, const struct frame_change *frame, enum side has)
{
	const double *totals = event->frames->cost, *periods = event->sample_period;
	if (frame->cost[has] < LEAST_SHARE * totals[has])
		return false;
	if (periods[BEFORE] == 0 || periods[AFTER] == 0)
		return true;
	double samples = totals[has] / periods[has], others = totals[!has] / periods[!has];
	double log_chance = frame->cost[has] / periods[has] * log(samples / (samples + others));
	return log_chance < log(FALSE_ALARM_RATE / (double)event->frame_count);
}

/* Where the cost of a frame that one side lacks, with what it calls, may be on that side. */
struct whereabouts {
	double moved, unresolved, nowhere;
	double unnamed_gain; /* For any frame: how much more its callees without a name cost on the later side. */
};

/* By frame. The caller frees it. */
static struct whereabouts *find_whereabouts(const struct framed_event *event)
{
	const struct frame_change *frames = event->frames;
	/* By function and side, its own cost in the frames that only this side has. */
	AUTO_FREE struct {
		double own[SIDES];
	} *one_sided = xcalloc(event->function_count + 1, sizeof *one_sided);
	for (size_t i = 1; i < event->frame_count; i++)
		for (enum side side = BEFORE; side < SIDES; side++)
			one_sided[frames[i].function].own[side] += frames[i].cost[!side] == 0 ? frames[i].own[side] : 0;

	struct whereabouts *all = xcalloc(event->frame_count, sizeof *all);
	for (size_t i = event->frame_count - 1; i > 0; i--) {
		const struct framed_function *function = &event->functions[frames[i].function];
		struct whereabouts *own = &all[i], *parent = &all[frames[i].parent];
		enum side has = side_with(&frames[i]);
		if (frames[i].cost[!has] == 0 && frames[i].own[has] > 0) {
			const double *sums = one_sided[frames[i].function].own;
			double moved = frames[i].own[has] * fmin(1, sums[!has] / sums[has]);
			own->moved += moved;
			*(function->may_lack_name || !function->has_name ? &own->unresolved : &own->nowhere) +=
				frames[i].own[has] - moved;
		}
		parent->moved += own->moved;
		parent->unresolved += own->unresolved;
		parent->nowhere += own->nowhere;
		parent->unnamed_gain += function->has_name ? 0 : frames[i].cost[AFTER] - frames[i].cost[BEFORE];
	}
	return all;
}

static enum absence absence_of(const struct framed_event *event, const struct whereabouts *all, size_t index)
{
	const struct frame_change *frame = &event->frames[index], *parent = &event->frames[frame->parent];
	const struct whereabouts *own = &all[index];
	enum side has = side_with(frame);
	if (frame->cost[!has] > 0)
		return ABSENCE_NONE;
	if (parent->cost[!has] == 0)
		return parent->absence;
	double unnamed_instead = (has == BEFORE ? 1 : -1) * all[frame->parent].unnamed_gain;
	if (!event->functions[frame->function].has_name || unnamed_instead > frame->cost[has] / 4 ||
	    own->unresolved > fmax(own->moved, own->nowhere))
		return ABSENCE_UNRESOLVED;
	if (!absence_is_significant(event, frame, has))
		return ABSENCE_NONE;
	return own->moved + own->unresolved > own->nowhere ? ABSENCE_MOVED : ABSENCE_REAL;
}

void frames_judge(const struct framed_event *event)
{
	AUTO_FREE struct whereabouts *whereabouts = find_whereabouts(event);
	for (size_t i = 1; i < event->frame_count; i++)
		event->frames[i].absence = absence_of(event, whereabouts, i);
	hand_down_verdicts(event);
}

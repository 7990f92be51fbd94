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

static void explain_absences(const struct framed_event *event)
{
	struct frame_change *frames = event->frames, *end = frames + event->frame_count;
	/* By frame, how much more its callees without a name cost on the later side. A lost name adds to that. */
	AUTO_FREE double *unnamed_gain = xcalloc(event->frame_count, sizeof *unnamed_gain);
	for (const struct frame_change *frame = frames + 1; frame < end; frame++)
		if (!event->functions[frame->function].has_name)
			unnamed_gain[frame->parent] += frame->cost[AFTER] - frame->cost[BEFORE];
	for (struct frame_change *frame = frames + 1; frame < end; frame++) {
		enum side has = frame->cost[AFTER] > 0 ? AFTER : BEFORE;
		const struct frame_change *parent = &frames[frame->parent];
		if (frame->cost[!has] > 0)
			continue;
		double unnamed_instead = has == BEFORE ? unnamed_gain[frame->parent] : -unnamed_gain[frame->parent];
		if (parent->cost[!has] == 0)
			frame->absence = parent->absence;
		else if (!event->functions[frame->function].has_name || unnamed_instead > frame->cost[has] / 4)
			frame->absence = ABSENCE_UNRESOLVED;
		else if (absence_is_significant(event, frame, has))
			frame->absence = ABSENCE_REAL;
	}
}

void frames_judge(const struct framed_event *event)
{
	explain_absences(event);
	hand_down_verdicts(event);
}

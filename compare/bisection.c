#include "compare/bisection.h"

#include <math.h>

#define WRONG_COMMITS 0.005
#define MOST_CONFUSION 0.4

/* The measured neighbours on either side of the likeliest place. */
static struct bisection_step likeliest_gap(const struct commit_votes *commits, size_t count)
{
	struct bisection_step step = { 0 };
	long sum = 0, least = 0;
	for (size_t i = 1; i + 1 < count; i++) {
		if (!commits[i].is_measured || commits[i].is_skipped)
			continue;
		sum += commits[i].lead;
		if (sum < least) {
			least = sum;
			step.good = i;
		}
	}
	step.bad = step.good + 1;
	while (step.bad + 1 < count && (!commits[step.bad].is_measured || commits[step.bad].is_skipped))
		step.bad++;
	return step;
}

/* Broken commits come in stretches, so it is the middle of the longest stretch that has none. */
static size_t middle_of(const struct commit_votes *commits, struct bisection_step step)
{
	size_t middle = 0, longest = 0;
	for (size_t start = step.good, i = start + 1; i <= step.bad; i++) {
		if (i < step.bad && !commits[i].is_skipped)
			continue;
		if (i - start - 1 > longest) {
			longest = i - start - 1;
			middle = (start + i) / 2;
		}
		start = i;
	}
	return middle;
}

struct bisection_step bisection_next(const struct commit_votes *commits, size_t count, int sufficient_lead)
{
	struct bisection_step step = likeliest_gap(commits, count);
	if (step.good > 0 && abs(commits[step.good].lead) < sufficient_lead)
		step.next = step.good;
	else if (step.bad + 1 < count && abs(commits[step.bad].lead) < sufficient_lead)
		step.next = step.bad;
	else
		step.next = middle_of(commits, step);
	return step;
}

/* This is Wald's sequential test: each vote of lead multiplies the odds by those of one vote. */
int bisection_sufficient_lead(double confusion)
{
	double wrong = fmin(confusion, MOST_CONFUSION);
	return (int)ceil(log(WRONG_COMMITS) / log(wrong / (1 - wrong)));
}

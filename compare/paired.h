/*
 * paired.h: judging two programs by runs that were made in pairs, each pair in a random order.
 *
 * Whatever the machine does, either of two equal programs is then as likely to be the slower one of a pair. The
 * interval is a confidence sequence for the median ratio: with a chance of 95% it holds the truth after every pair, so
 * one may stop whenever one likes. docs/compare.md has the method.
 */
#pragma once

#include "base/vector.h"
#include "compare/verdict.h"

/* Fewer give no interval. */
enum { LEAST_PAIRS = 8 };

/* Both are positive, and smaller is better. */
struct value_pair {
	double before, after;
};

struct value_pairs VECTOR_OF(struct value_pair);

struct paired_change {
	size_t pairs;
	double before, after; /* Typical values that have the ratio between them. */
	double ratio;
	double low, high; /* NaN with too few pairs. */
	enum verdict verdict;
	enum finding finding;
	/* More pairs would add little: the interval is narrow beside the change, or rules out one that matters. */
	bool is_sure;
	/* The chance that a single run of one program seems nearer to the other. At most 1/2. */
	double confusion;
	double mean_change; /* Without a verdict, that of the means if it is large and beyond chance. Otherwise 0. */
	bool is_processor_time; /* Whoever measured has let that stand for the wall time. */
};

/* `least_change` is the least relative change that matters. There must be a pair. */
struct paired_change paired_judge(struct value_pairs pairs, double least_change);
/* How much of the whole change the part makes up. 0 unless it has a verdict, and negative for the opposite one. */
double paired_share(const struct paired_change *part, const struct paired_change *whole);

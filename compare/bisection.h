/*
 * bisection.h: which commit to measure next, in a search for a step by noisy measurements.
 *
 * Each measurement of a commit is a vote for the end that it is nearer to. The step lies where most votes agree, so a
 * commit that was misjudged does no lasting harm once it is measured again.
 */
#pragma once

#include "base/util.h"

struct commit_votes {
	int lead; /* The votes for the bad end, less those for the good. */
	bool is_measured, is_skipped;
};

/* These are indexes of commits. */
struct bisection_step {
	size_t good, bad; /* The step lies after the one, and no later than the other. */
	size_t next;	  /* 0 if only skipped commits lie between, and both have a sufficient lead. */
};

/* The commits are oldest first. The first and the last are the ends, whose votes do not count. */
struct bisection_step bisection_next(const struct commit_votes *commits, size_t count, int sufficient_lead);

/* The lead with which about one commit in 200 is misjudged, if a vote is wrong with that chance. */
int bisection_sufficient_lead(double confusion);

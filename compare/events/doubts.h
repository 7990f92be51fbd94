/* doubts.h: what else, beside chance and a change in the program, can make one function stand out. */
#pragma once

#include "compare/events/event_change.h"

struct doubts {
	const struct pairing *pairing;
	const struct event_change *event;
	bool is_rerun; /* The program is the same, and nothing else says that it now runs differently. */
	double kernel_excess, least_kernel_excess; /* Of the kernel as a whole, and how much of it is needed. */
	double weight,
		squares; /* Sums over the functions of their costs, and of those times their squared log ratios. */
};

/* `is_changed` if the test's run time or its history shows a change. The result refers to the arguments. */
struct doubts doubts_gather(const struct pairing *pairing, const struct event_change *event, double shift,
			    bool is_changed);
/* Why a significant excess gets no verdict, or FINDING_CHANGED. `dominates` if it is most of a real change. */
enum finding symbol_doubt(const struct doubts *doubts, const struct symbol_change *change, bool dominates);

/* profile_totals.h: the totals of a profile that histories follow, one for each timed kind of event. */
#pragma once

#include "model/event_sum.h"

enum { WHOLE_IN_PARTS = 1 << 20 };

struct total_coverage {
	enum coverage covers;
	uint32_t kernel_parts; /* With COVERS_ALL, how much of it is the kernel's, out of WHOLE_IN_PARTS. */
};

/* Zeroed, it stands for no profile. */
struct profile_times {
	bool has_profile;
	/* The sum of the checksums of its notable binaries, outside the kernel. 0 if one is unknown. */
	uint32_t program;
	double periods[TIMED_KINDS]; /* Summed over PMUs, and with what was missed. 0 if there is none, or it is
					unknown. */
	struct total_coverage coverage[TIMED_KINDS];
};

/* It reads only the profile's events and binaries. The first quantity of each kind counts. */
struct profile_times profile_times_of(const struct profile *profile);

/* Of several profiles of a test at one order, the one with the least of this counts. */
double total_to_choose_by(const double periods[TIMED_KINDS]);

/* The share of the total that lies in `part`. 0 if it does not cover all of that. */
double total_share_in(struct total_coverage coverage, enum coverage part);

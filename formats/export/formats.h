/* formats.h: a profile in other tools' formats. Each call appends to `out`. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/profile.h"

/* LNT's profile version 2. Needs hits and code. */
MUST_USE struct error *export_lnt(const struct profile *profile, struct buffer *out);

/* profile.proto, gzipped. Uses stacks, hits and source lines where the profile has them. */
MUST_USE struct error *export_pprof(const struct profile *profile, struct buffer *out);

struct folded_options {
	const struct profile *before, *after; /* With `before`, each line has two counts. */
	const char *event;		      /* NULL for the first. */
	bool samples;			      /* Count samples and not periods. */
};
MUST_USE struct error *export_folded(const struct folded_options *options, struct buffer *out);

/* BOLT's .fdata for one binary. Needs hits or branches. *outside is the percentage of samples that fell elsewhere. */
MUST_USE struct error *export_bolt(const struct profile *profile, const char *binary, const char *event,
				   struct buffer *out, double *outside);

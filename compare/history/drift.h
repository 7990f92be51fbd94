/* drift.h: a slow slope, of which no single run shows much. */
#pragma once

#include "compare/history/segments.h"
#include "compare/history/steps.h"

/* Looks for one in what the segments' steps and spikes leave. It is confirmed as soon as it is found. */
bool drift_find(const struct segments *segments, struct step *out);

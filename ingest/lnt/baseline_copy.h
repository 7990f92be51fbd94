/* baseline_copy.h: brings the baselines of an LNT server's suite here. */
#pragma once

#include "ingest/lnt/run_copy.h"

/* A baseline that has the name here already stays. Each that is not copied is named in a warning. */
MUST_USE struct error *lnt_copy_baselines(struct lnt_copier *copier);

/* reading.h: a manifest's reports, parsed in a limited child. */
#pragma once

#include "formats/report/report.h"
#include "ingest/child/outcome.h"
#include "ingest/manifest.h"

struct reading {
	struct report *report; /* With the manifest's labels and time applied. Empty without report files. */
	struct child *child;
};

/* `unknown_metrics` is as for report_read_files(). */
MUST_USE struct error *reading_start(const struct manifest *manifest, struct strings unknown_metrics,
				     struct reading **out);
/* The profiles that were embedded in the reports. */
MUST_USE struct error *reading_deliver(struct reading *reading, struct profile_sink sink);
void reading_free(struct reading *reading);
DEFINE_DROP(reading, reading_free)

/* report_child.h: parses a manifest's reports in a limited child, which then sends their embedded profiles. */
#pragma once

#include "formats/report/report.h"
#include "ingest/child/outcome.h"
#include "ingest/manifest.h"

struct report_child {
	struct report *report; /* With the manifest's labels and time applied. Empty without report files. */
	struct child *child;
};

/* `unknown_metrics` is as for report_read_files(). */
MUST_USE struct error *report_child_start(const struct manifest *manifest, struct strings unknown_metrics,
					  struct report_child **out);
/* Passes the profiles that were embedded in the reports to the sink. Call it once. */
MUST_USE struct error *report_child_deliver_profiles(struct report_child *report_child, struct profile_sink sink);
void report_child_free(struct report_child *report_child);
DEFINE_DROP(report_child, report_child_free)

/* diff.h: printing a comparison, for every command that makes one. */
#pragma once

#include "cli/command.h"
#include "views/comparison/result.h"

#define OPTION_FAIL_ON_REGRESSION \
	BRACED(.name = "fail-on-regression", .help = "exit with 3 for a regression, and 4 if it cannot judge")
#define OPTION_JUDGED_METRICS \
	BRACED(.name = "metric", .value = "NAME", .repeats = true, .help = "judge only this metric, or speed, or size")
#define OPTION_MARKDOWN BRACED(.name = "markdown", .help = "print Markdown, fit for a review comment")

/* Follows --json, --markdown and --fail-on-regression. */
void diff_present(struct args *args, const struct comparison *comparison);
/* The same for a server's reply. --json prints the reply as it came, since a newer server may send more keys. */
MUST_USE struct error *diff_present_reply(struct args *args, struct buffer *reply);

/* diff.h: printing a comparison, for every command that makes one. */
#pragma once

#include "base/json.h"
#include "cli/command.h"

#define OPTION_FAIL_ON_REGRESSION                                                              \
	{                                                                                      \
		.name = "fail-on-regression", .help = "exit with status 3 if a test regressed" \
	}
#define OPTION_MARKDOWN                                                                \
	{                                                                              \
		.name = "markdown", .help = "print Markdown, fit for a review comment" \
	}

/* `text` is a comparison's JSON. Follows --json, --markdown and --fail-on-regression. */
MUST_USE struct error *diff_present(struct args *args, struct buffer *text);

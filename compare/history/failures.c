#include "compare/history/failures.h"

#include <math.h>

/* A failure is listed after so many runs, and confirmed by one more. */
enum { LEAST_FAILURES = 2 };
/* For a test that often fails, the stretch must also be so long that it has at most this chance. */
#define FLAKY_CHANCE 0.002

size_t failures_end(const enum outcome_in_run *outcomes, size_t columns, size_t from)
{
	for (size_t column = from; column < columns; column++)
		if (outcomes[column] == RUN_PASSES_TEST)
			return column;
	return SIZE_MAX;
}

static size_t count_failures(const enum outcome_in_run *outcomes, size_t from, size_t to)
{
	size_t count = 0;
	for (size_t column = from; column < to; column++)
		count += outcomes[column] == RUN_FAILS_TEST;
	return count;
}

void failures_find(const enum outcome_in_run *outcomes, size_t columns, struct steps *steps)
{
	steps->count = 0;
	size_t passed = SIZE_MAX, passes = 0, stretches = 0;
	for (size_t column = 0; column < columns; column++) {
		if (outcomes[column] == RUN_PASSES_TEST) {
			passed = column;
			passes++;
		}
		if (outcomes[column] != RUN_FAILS_TEST)
			continue;
		size_t end = MIN(failures_end(outcomes, columns, column), columns);
		size_t length = count_failures(outcomes, column, end);
		/* One earlier stretch was a fault that has been mended. More make a flaky test. */
		double rate = stretches > 1 ? (double)stretches / (double)(passes + 1) : 0;
		if (column > 0 && length >= LEAST_FAILURES && pow(fmin(rate, 0.6), (double)length) <= FLAKY_CHANCE &&
		    (length > LEAST_FAILURES || end == columns))
			steps->items[steps->count++] = (struct step){ .kind = KIND_FAILURE,
								      .previous = passed,
								      .at = column,
								      .last = end < columns ? end : SIZE_MAX,
								      .before = NAN,
								      .after = NAN,
								      .verdict = VERDICT_REGRESSED,
								      .is_recent = length <= LEAST_FAILURES + 1,
								      .confirmed = length > LEAST_FAILURES };
		stretches++;
		column = end - 1;
	}
}

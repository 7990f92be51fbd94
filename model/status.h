/*
 * status.h: the one rule for whether a test failed.
 *
 * A metric of type Status holds one of LNT's codes: 0 is a pass, 1 a failure and 2 an expected failure. A test failed
 * if one of its statuses has any value but 0 or 2. hash_status does not count: it only says whether the binary could
 * be hashed.
 *
 * LNT's protocol reports failures for each metric. There, NAME_status concerns only the metrics NAME, NAME_time and
 * NAME_bytes, and a status that has no such metric concerns them all. So a test failed exactly if one of its metrics
 * did.
 */
#pragma once

#include "model/suite.h"

enum status_code { STATUS_PASS, STATUS_FAILURE, STATUS_EXPECTED_FAILURE };

/*
 * Whether this value of the metric `status` says that `metric` failed or, if `metric` is NULL, that the test did.
 * False if `status` is of another type than Status.
 */
bool status_is_failure(const struct suite *suite, const struct suite_metric *status, double value,
		       const struct suite_metric *metric);

/* The same, over all samples of a test in a run that conforms to the suite. */
bool test_result_failed(const struct suite *suite, const struct run *run, const struct test_result *test,
			const struct suite_metric *metric);

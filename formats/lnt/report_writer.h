/*
 * report_writer.h: a stored run (db/runs/runs.h) in LNT's report format 2, appended to a JSON stream or empty buffer.
 */
#pragma once

#include "model/suite.h"

/* A report is its start, an entry for each test, and its end. An entry has a list for several samples. */
void report_write_start(const struct suite *suite, const struct run *run, struct buffer *out);
/* `profile` is in LNT's format, or empty. */
void report_write_test(const struct run *run, const struct test_result *test, struct bytes profile, struct buffer *out);
void report_write_end(struct buffer *out);

/* The report's "run", for the REST API to add its ids to. The caller owns it. */
json_t *report_run_json(const struct suite *suite, const struct run *run);
/* The fields that make up an order, by name. The caller owns it. */
json_t *report_order_json(const struct suite *suite, const char *order);

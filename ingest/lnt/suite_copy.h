/* suite_copy.h: brings the schema of an LNT server's suite here. */
#pragma once

#include "ingest/lnt/remote.h"
#include "model/suite.h"

struct db;

/* Adds the suite or its new metrics, and takes LNT's field indexes. The caller owns *out, the stored suite. */
MUST_USE struct error *lnt_copy_suite(struct lnt_remote *remote, struct db *db, struct suite **out);

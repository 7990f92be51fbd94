/* field_indexes.h: the numbers by which LNT's API names a suite's metrics. Servers of LNT differ in them. */
#pragma once

#include "model/suite.h"

struct db;

struct lnt_fields VECTOR_OF(const struct suite_metric *);

/* Appends the suite's metrics by field index: those of the last pull in LNT's order, and then the others. */
MUST_USE struct error *lnt_fields_load(struct db *db, const struct suite *suite, struct lnt_fields *out);
/* `names` are LNT's fields, in its order. */
MUST_USE struct error *lnt_fields_save(struct db *db, const struct suite *suite, struct strings names);

/*
 * conversion.h: compresses the plain files that earlier versions stored. Each is added in its new form before its old
 * one is removed, so the work can stop at any moment and start again, and readers always find one of the two.
 */
#pragma once

#include "store/store.h"

/* As store_list(), for the files that are still plain. */
MUST_USE struct error *conversion_list(const struct store *store, store_visitor *visit, void *context);
/* Compresses the blobs into `scratch`, a store_scratch(), and sets their states. Needs no hold against sweeps. */
MUST_USE struct error *conversion_prepare(const struct store *store, struct scratch *scratch, struct blobs blobs);
/*
 * Replaces the plain files with those copies, but for any that were swept meanwhile. A damaged file stays, so that it
 * is still reported as damaged. Call it under a hold against sweeps.
 */
MUST_USE struct error *conversion_finish(const struct store *store, struct scratch *scratch, struct blobs blobs);

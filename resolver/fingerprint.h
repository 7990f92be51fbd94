/* fingerprint.h: checksums of a function and of a binary that stay the same when it is only linked again. */
#pragma once

#include "model/profile.h"
#include "resolver/references/fields.h"

/* The fields have their places. `found_all` is what address_fields_find() gave. */
struct fingerprint fingerprint_of(const struct code *code, const struct address_fields *fields, bool found_all);

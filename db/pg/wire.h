/* wire.h: the constants of PostgreSQL's binary format that writing and reading share. */
#pragma once

#include "db/pg/value.h"

#define WIRE_EPOCH 946684800.0 /* Times count microseconds from 2000. */
#define WIRE_NULL UINT32_MAX   /* In place of a length. */

enum { NUMERIC_BASE = 10000, NUMERIC_NEGATIVE = 0x4000, NUMERIC_NAN = 0xc000 };

bool wire_is_array(unsigned oid);

/* date.h: dates as reports spell them. */
#pragma once

#include "base/util.h"

/* ISO 8601, also with a space for the T or slashes for the dashes. UTC unless it has a zone. Seconds since 1970. */
bool date_parse(const char *text, double *out);
/* The same, or else a number of seconds since 1970. Eight digits that make a date, such as 20260131, are one. */
bool date_parse_or_seconds(const char *text, double *out);

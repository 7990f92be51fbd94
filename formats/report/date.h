/* date.h: dates as reports spell them. */
#pragma once

#include "base/util.h"

/* ISO 8601, also with a space for the T or slashes for the dashes. UTC unless it has a zone. Seconds since 1970. */
bool date_parse(const char *text, double *out);

/* regressions_reader.h: entries from a server's reply. */
#pragma once

#include "views/regressions.h"

/* The reverse of regressions_json(), for the fields that the commands' tables show. The caller owns the result. */
struct regressions *regressions_read(const json_t *list);

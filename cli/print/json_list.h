/* json_list.h: a JSON list as --json or as a table of some of its keys. */
#pragma once

#include "base/json.h"
#include "cli/command.h"

/* `titles` is as for table_header(), and `keys` has each column's key likewise. An empty table logs `none`. */
void print_list(const struct args *args, const json_t *list, const char *titles, const char *keys, const char *none);

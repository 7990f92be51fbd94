/* short_name.h: a function's name for a sentence, where a C++ or Rust one of hundreds of characters will not do. */
#pragma once

#include "base/arena.h"

/*
 * A name of up to 40 characters is returned as it is. A longer one loses its template arguments and parameters, as in
 * "std::vector<…>::push_back(…)", and then its middle if it still has over 100.
 */
const char *function_short_name(struct arena *arena, const char *name);

/* demangle.h: C++ and Rust names as people read them. */
#pragma once

#include "base/arena.h"

/* Returns `raw` itself if it is not mangled or cannot be read, and otherwise text in the arena. */
const char *demangle(struct arena *arena, const char *raw);

/* demangle.h: C++ and Rust names as people read them. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Returns `raw` itself if it is not mangled or cannot be read, and otherwise text in the arena. */
const char *demangle(struct arena *arena, const char *raw);
/* Appends what stays the same of a raw name from build to build. It is demangled only where that needs it. */
void raw_name_identity(const char *raw, struct buffer *out);
/* The same for symbol_family(). */
void raw_name_family(const char *raw, struct buffer *out);

#include "model/demangle.h"

#include <libiberty/demangle.h>

#include "base/buffer.h"

enum { LONGEST_NAME = 64 * 1024 };

static void collect(const char *piece, size_t size, void *context)
{
	struct buffer *name = context;
	if (name->size <= LONGEST_NAME)
		buffer_add(name, piece, size);
}

const char *demangle(struct arena *arena, const char *raw)
{
	if (raw[0] != '_' || (raw[1] != 'Z' && raw[1] != 'R'))
		return raw;
	/* @plt and @@VERSION are no part of the mangling. */
	size_t length = strcspn(raw, "@");
	const char *mangled = arena_text_n(arena, raw, length);
	AUTO_BUFFER name = { 0 };
	if (!rust_demangle_callback(mangled, DMGL_NO_OPTS, collect, &name)) {
		name.size = 0;
		if (!cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI, collect, &name))
			return raw;
	}
	if (!name.size || name.size > LONGEST_NAME)
		return raw;
	buffer_add_text(&name, raw + length);
	return arena_text(arena, buffer_text(&name));
}

#include "model/demangle.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

#include "base/text.h"
#include "model/identity.h"

enum {
	LONGEST_NAME = 64 * 1024,
	/* libiberty keeps its tables on the stack, and by default refuses a C++ name that is longer than this. */
	LONGEST_FOR_ANY_STACK = 1024,
	LARGEST_STACK = 256 << 20,
};

struct demangling {
	const char *mangled;
	int options;
	struct buffer name; /* Empty after a failure. */
	jmp_buf too_long;
};

/* Each back-reference can double a name, so printing all of it might never end. libiberty holds nothing to free. */
static void collect(const char *piece, size_t size, void *context)
{
	struct demangling *work = context;
	if (work->name.size + size > LONGEST_NAME)
		longjmp(work->too_long, 1);
	buffer_add(&work->name, piece, size);
}

static void *demangle_cplus(void *context)
{
	struct demangling *work = context;
	if (!setjmp(work->too_long))
		if (cplus_demangle_v3_callback(work->mangled, work->options, collect, work))
			return NULL;
	work->name.size = 0;
	return NULL;
}

/* Rust's demangler allocates, so it must run to its end. */
static void collect_rust(const char *piece, size_t size, void *context)
{
	struct buffer *name = context;
	if (name->size <= LONGEST_NAME)
		buffer_add(name, piece, size);
}

/* Besides what each letter takes, there is a table of templates by references, in which each may count twice. */
static uint64_t stack_needed(const char *mangled)
{
	enum { LEAST = 2 << 20, FOR_A_LETTER = 1024, FOR_A_PAIR = 2 * 2 * 2 * sizeof(void *) };
	uint64_t letters = 0, templates = 0, references = 0;
	for (; *mangled; mangled++, letters++) {
		templates += *mangled == 'I';
		references += *mangled == 'R' || *mangled == 'O';
	}
	return LEAST + letters * FOR_A_LETTER + templates * references * FOR_A_PAIR;
}

static void demangle_on_own_stack(struct demangling *work)
{
	uint64_t size = stack_needed(work->mangled);
	pthread_attr_t attributes;
	pthread_t thread;
	if (size > LARGEST_STACK || pthread_attr_init(&attributes) != 0)
		return;
	work->options |= DMGL_NO_RECURSE_LIMIT;
	if (pthread_attr_setstacksize(&attributes, (size_t)size) == 0 &&
	    pthread_create(&thread, &attributes, demangle_cplus, work) == 0)
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

const char *demangle(struct arena *arena, const char *raw)
{
	if (raw[0] != '_' || (raw[1] != 'Z' && raw[1] != 'R'))
		return raw;
	/* @plt and @@VERSION are no part of the mangling. */
	size_t length = strcspn(raw, "@");
	struct demangling work = { .mangled = arena_text_n(arena, raw, length), .options = DMGL_PARAMS | DMGL_ANSI };
	if (!rust_demangle_callback(work.mangled, DMGL_NO_OPTS, collect_rust, &work.name)) {
		work.name.size = 0;
		if (length > LONGEST_FOR_ANY_STACK)
			demangle_on_own_stack(&work);
		else
			demangle_cplus(&work);
	}
	AUTO_BUFFER name = work.name;
	if (!name.size || name.size > LONGEST_NAME)
		return raw;
	buffer_add_text(&name, raw + length);
	return arena_text(arena, buffer_text(&name));
}

/* Rust's names have hashes that change from build to build. Other mangled names are stable. */
void raw_name_identity(const char *raw, struct buffer *out)
{
	AUTO_ARENA arena = { 0 };
	bool may_be_rust = text_after(raw, "_R") || (text_after(raw, "_ZN") && strstr(raw, "17h"));
	symbol_identity(may_be_rust ? demangle(&arena, raw) : raw, out);
}

void raw_name_family(const char *raw, struct buffer *out)
{
	AUTO_ARENA arena = { 0 };
	bool may_change = text_after(raw, "_R") || strstr(raw, "17h") || strstr(raw, "Ul") || strstr(raw, "$_");
	symbol_family(may_change ? demangle(&arena, raw) : raw, out);
}

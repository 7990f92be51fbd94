/*
 * alloc.h: allocation that ends the process when memory runs out.
 *
 * Sizes that come from outside are checked against the input's length before they get here, and untrusted files are
 * parsed in a child process, whose parent turns EXIT_OUT_OF_MEMORY into an error for that one file.
 */
#pragma once

#include <stdarg.h>

#include "base/util.h"

enum { EXIT_OUT_OF_MEMORY = 71 };

/* From now on, running out of memory prints nothing. For a child process, whose parent reports it. */
void alloc_fail_quietly(void);

/* Returns its argument unless that is NULL. For allocations made by libraries. */
RETURNS_NONNULL void *allocated(void *pointer);

RETURNS_NONNULL __attribute__((malloc)) void *xmalloc(size_t size);
RETURNS_NONNULL __attribute__((malloc)) void *xcalloc(size_t count, size_t size);
RETURNS_NONNULL void *xreallocarray(void *old, size_t count, size_t size);
/* For a large array with random access: asks for huge pages, which avoid most page faults. Not zeroed. */
RETURNS_NONNULL __attribute__((malloc)) void *xmalloc_large(size_t size);
RETURNS_NONNULL void *xmemdup(const void *data, size_t size);
RETURNS_NONNULL char *xstrndup(const char *text, size_t length);
RETURNS_NONNULL PRINTF_LIKE(1) char *xasprintf(const char *format, ...);
RETURNS_NONNULL char *xvasprintf(const char *format, va_list args);

/* For clang's analyzer: see NEVER_NULL. The definitions put their names in parentheses to avoid these macros. */
#define xmalloc(...) NEVER_NULL(xmalloc(__VA_ARGS__))
#define xcalloc(...) NEVER_NULL(xcalloc(__VA_ARGS__))
#define xreallocarray(...) NEVER_NULL(xreallocarray(__VA_ARGS__))
#define xmalloc_large(...) NEVER_NULL(xmalloc_large(__VA_ARGS__))
#define xmemdup(...) NEVER_NULL(xmemdup(__VA_ARGS__))
#define xstrndup(...) NEVER_NULL(xstrndup(__VA_ARGS__))
#define xasprintf(...) NEVER_NULL(xasprintf(__VA_ARGS__))

/* NULL for NULL. */
static inline char *xstrdup(const char *text)
{
	return text ? xmemdup(text, strlen(text) + 1) : NULL;
}

/* For a long-running process: keeps some freed memory, so that using it again causes no page faults. */
void alloc_keep_freed_memory(void);

/* One zeroed object. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

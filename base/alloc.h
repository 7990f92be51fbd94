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

/* For a limited child, whose parent gives the message. */
void alloc_fail_quietly(void);

/* Returns its argument unless that is NULL. For allocations made by libraries. */
__attribute__((returns_nonnull)) void *allocated(void *pointer);

__attribute__((returns_nonnull, malloc)) void *xmalloc(size_t size);
__attribute__((returns_nonnull, malloc)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
/* For a large array that is used all over: asks for huge pages, which spare most of its page faults. Not zeroed. */
__attribute__((returns_nonnull, malloc)) void *xmalloc_large(size_t size);
void *xmemdup(const void *data, size_t size);
/* NULL for NULL. */
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
PRINTF_LIKE(1) char *xasprintf(const char *format, ...);
char *xvasprintf(const char *format, va_list args);

/* For a process that lives on: keeps some freed memory for the next request, which then has no page faults to pay. */
void alloc_keep_freed_memory(void);

/* One zeroed object. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

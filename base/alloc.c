#include "base/alloc.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>

static bool is_quiet;

void alloc_fail_quietly(void)
{
	is_quiet = true;
}

void *allocated(void *pointer)
{
	if (pointer)
		return pointer;
	if (!is_quiet)
		fputs("perfledger: out of memory\n", stderr);
	_exit(EXIT_OUT_OF_MEMORY);
}

void *(xmalloc)(size_t size)
{
	return allocated(malloc(MAX(size, 1)));
}

void *(xcalloc)(size_t count, size_t size)
{
	return allocated(calloc(MAX(count, 1), MAX(size, 1)));
}

void *(xreallocarray)(void *old, size_t count, size_t size)
{
	return allocated(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *(xmalloc_large)(size_t size)
{
	enum { HUGE_PAGE = 2 << 20 };
	if (size < HUGE_PAGE / 4 || size > SIZE_MAX / 2)
		return xmalloc(size);
	size = roundup(size, (size_t)HUGE_PAGE);
	void *memory = allocated(aligned_alloc(HUGE_PAGE, size));
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

void alloc_keep_freed_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, 16 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);
	mallopt(M_TOP_PAD, 2 << 20);
	mallopt(M_ARENA_MAX, 4);
}

void *(xmemdup)(const void *data, size_t size)
{
	void *copy = xmalloc(size);
	return size ? memcpy(copy, data, size) : copy;
}

char *(xstrndup)(const char *text, size_t length)
{
	return allocated(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;
	return allocated(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *(xasprintf)(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	return text;
}

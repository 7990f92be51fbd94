/* util.h: the macros behind the house style. */
#pragma once

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN and MAX */
#include <unistd.h>

#define MUST_USE __attribute__((warn_unused_result))
#define RETURNS_NONNULL __attribute__((returns_nonnull))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, at + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* The struct that `pointer` points into, at its `member`. */
#define CONTAINER_OF(pointer, type, member) ((type *)(void *)(((char *)(pointer)) - offsetof(type, member)))
/* For a macro that stands for an initializer. Versions of clang-format disagree on bare braces there. */
/* clang-format off */
#define BRACED(...) { __VA_ARGS__ }
/* clang-format on */

/* A variable name for a macro that may be nested in itself. */
#define UNIQUE_NAME(prefix) JOIN_EXPANDED(prefix, __COUNTER__)
#define JOIN_EXPANDED(a, b) JOIN_TOKENS(a, b)
#define JOIN_TOKENS(a, b) a##b

/*
 * The result of a call that never returns NULL. This repeats the returns_nonnull attribute for clang's analyzer, which
 * ignores it before version 15, and compiles to nothing.
 */
#define NEVER_NULL(call) ((call) ?: (__builtin_unreachable(), (__typeof__(call))NULL))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Declares a pointer that is freed when its scope ends. The type's header has DEFINE_DROP(type, destructor). */
#define SCOPED(type) __attribute__((cleanup(type##_drop), unused)) struct type *
#define DEFINE_DROP(type, destructor)                      \
	static inline void type##_drop(struct type **slot) \
	{                                                  \
		destructor(*slot);                         \
	}

/* Hands a scoped pointer on and clears the variable. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline void auto_free(void *slot)
{
	void *pointer;
	memcpy(&pointer, slot, sizeof pointer);
	free(pointer);
}

static inline void auto_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* TAKE for an AUTO_CLOSE file descriptor. */
static inline int take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

/* `AUTO_FREE char *text = NULL;` and `AUTO_CLOSE int fd = -1;` */
#define AUTO_FREE __attribute__((cleanup(auto_free)))
#define AUTO_CLOSE __attribute__((cleanup(auto_close)))

/* Bytes that somebody else owns. */
struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline struct bytes bytes_of_text(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) };
}

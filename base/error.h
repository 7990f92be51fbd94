/* error.h: what a failed call returns. NULL is success; the caller owns anything else. */
#pragma once

#include "base/util.h"

/* Callers decide what to do by the kind, never by the text. */
enum error_kind {
	ERR_INPUT,     /* A file or request is malformed. */
	ERR_USAGE,     /* The command line is wrong: exit status 2. */
	ERR_NOT_FOUND, /* What was named does not exist. */
	ERR_CONFLICT,  /* A duplicate, or somebody else got there first. */
	ERR_NO_TOKEN,  /* The caller has not proved who they are. */
	ERR_DENIED,    /* The caller may not do this. */
	ERR_LIMIT,     /* Past a stated limit of size, nesting, time or memory. */
	ERR_TRANSIENT, /* Such as a lost connection or a full disk: trying again may work. */
	ERR_SYSTEM,    /* Anything else that is not the input's fault. */
};

struct error;

/*
 * The calls that return an error are macros and inline functions around these, so that clang's analyzer sees when the
 * result is NULL. It looks neither into other files nor into variadic functions.
 */
RETURNS_NONNULL PRINTF_LIKE(2) struct error *error_create(enum error_kind kind, const char *format, ...);
RETURNS_NONNULL PRINTF_LIKE(1) struct error *error_create_from_errno(const char *format, ...);
PRINTF_LIKE(2) void error_add_context(struct error *err, const char *format, ...);
void error_add_subject(struct error *err, const char *subject);
void error_set_retry_after(struct error *err, double seconds);

/* Makes the compiler warn when a macro's result is dropped. */
MUST_USE static inline struct error *error_must_use(struct error *err)
{
	return err;
}

/* error_new(kind, format, ...) */
#define error_new(...) error_must_use(NEVER_NULL(error_create(__VA_ARGS__)))
/* error_errno(format, ...) is "CONTEXT: strerror(errno)", with the kind that errno implies. */
#define error_errno(...) error_must_use(NEVER_NULL(error_create_from_errno(__VA_ARGS__)))

/* error_wrap(err, format, ...) puts "CONTEXT: " in front of the message. For NULL it is NULL, and formats nothing. */
#define error_wrap(err, ...) ERROR_WRAP_AS(UNIQUE_NAME(wrapped_), err, __VA_ARGS__)
#define ERROR_WRAP_AS(name, err, ...)                         \
	error_must_use(({                                     \
		struct error *name = (err);                   \
		if (name)                                     \
			error_add_context(name, __VA_ARGS__); \
		name;                                         \
	}))

/* The same for a path or URL, without saying it, or its last part, twice. */
MUST_USE static inline struct error *error_about(struct error *err, const char *subject)
{
	error_add_subject(err, subject);
	return err;
}

/* Notes how many seconds the other side asked us to wait before trying again. Passes NULL through. */
MUST_USE static inline struct error *error_with_retry_after(struct error *err, double seconds)
{
	error_set_retry_after(err, seconds);
	return err;
}
/* 0 unless it asked. */
double error_retry_after(const struct error *err);

enum error_kind error_kind(const struct error *err);
/* May hold users' bytes: pass it through text_for_terminal() or json_text() to show it. */
const char *error_text(const struct error *err);
void error_free(struct error *err);
DEFINE_DROP(error, error_free)

static inline bool error_is(const struct error *err, enum error_kind kind)
{
	return err && error_kind(err) == kind;
}

/* Returns the call's error, if any, from the enclosing function. */
#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (failure_)                    \
			return failure_;         \
	} while (0)

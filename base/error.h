/* error.h: what a failed call returns. NULL is success; the caller owns anything else. */
#pragma once

#include "base/util.h"

/* The kind, never the text, picks the exit code, the HTTP status and whether a job is retried. */
enum error_kind {
	ERR_INPUT,     /* A file or request is malformed. */
	ERR_USAGE,     /* The command line is wrong: exit status 2. */
	ERR_NOT_FOUND, /* What was named does not exist. */
	ERR_CONFLICT,  /* A duplicate, or somebody else got there first. */
	ERR_NO_TOKEN,  /* The caller has not proved who they are. */
	ERR_DENIED,    /* The caller may not do this. */
	ERR_LIMIT,     /* Past a stated limit of size, nesting, time or memory. */
	ERR_TRANSIENT, /* The network, the database or a full disk: trying again may work. */
	ERR_SYSTEM,    /* Anything else that is not the input's fault. */
};

struct error;

MUST_USE PRINTF_LIKE(2) struct error *error_new(enum error_kind kind, const char *format, ...);
/* "CONTEXT: strerror(errno)", with the kind that errno implies. */
MUST_USE PRINTF_LIKE(1) struct error *error_errno(const char *format, ...);
/* Puts "CONTEXT: " in front of the message. Passes NULL through. */
MUST_USE PRINTF_LIKE(2) struct error *error_wrap(struct error *err, const char *format, ...);

/* The same for a path or URL, without saying it, or its last part, twice. */
MUST_USE struct error *error_about(struct error *err, const char *subject);

/* Notes how many seconds the other side asked us to wait before trying again. Passes NULL through. */
MUST_USE struct error *error_with_retry_after(struct error *err, double seconds);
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

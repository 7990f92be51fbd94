/*
 * scope.h: what a caller may do. Each scope includes those after it, except that try does not include read. The
 * strictest is zero, so it is the default.
 */
#pragma once

#include "base/util.h"

enum scope {
	SCOPE_ADMIN,  /* Deleting, renaming and merging. */
	SCOPE_SUBMIT, /* Sending runs and symbols; triage. */
	SCOPE_TRY,    /* Sending patch runs, for builds that are not trusted. */
	SCOPE_READ,
	SCOPE_NONE, /* Health checks, signing in, and the pages' files, which hold no data. */
};

static inline bool scope_allows(enum scope held, enum scope needed)
{
	return held <= needed && !(held == SCOPE_TRY && needed == SCOPE_READ);
}

const char *scope_name(enum scope scope);
/* SCOPE_NONE for an unknown name. */
enum scope scope_named(const char *name);

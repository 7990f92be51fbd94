#include "model/scope.h"

static const char *const names[] = {
	[SCOPE_ADMIN] = "admin", [SCOPE_SUBMIT] = "submit", [SCOPE_TRY] = "try",
	[SCOPE_READ] = "read",	 [SCOPE_NONE] = "none",
};

const char *scope_name(enum scope scope)
{
	return names[scope];
}

enum scope scope_named(const char *name)
{
	enum scope scope = SCOPE_ADMIN;
	while (scope != SCOPE_NONE && strcmp(names[scope], name) != 0)
		scope++;
	return scope;
}

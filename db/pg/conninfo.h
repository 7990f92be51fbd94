/* conninfo.h: connection strings, which may hold a password that no message or command line may show. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Refuses, without quoting it, a string so malformed that libpq's message about it could show the password. */
MUST_USE struct error *conninfo_check(const char *conninfo);
/* For a checked string: whether it holds a password, or that of a key. */
bool conninfo_has_secret(const char *conninfo);
/* For a checked string: the same settings without the secrets, and the password or NULL. The caller frees both. */
char *conninfo_without_password(const char *conninfo, char **password);

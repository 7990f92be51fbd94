/* token.h: the secrets that authenticate callers of the server, and browsers' sessions. They are stored hashed. */
#pragma once

#include "base/error.h"
#include "model/scope.h"

struct db;

enum { TOKEN_NAME_BYTES = 100, TOKEN_PATTERN_BYTES = 200, SESSION_SECONDS = 30 * 24 * 60 * 60 };

/* Letters, digits and an underscore only, so that it needs no quoting anywhere. */
struct secret {
	char text[64];
};

/* The prefix, which must be short, lets scanners for leaked secrets recognise it. */
MUST_USE struct error *secret_new(const char *prefix, struct secret *out);

struct token {
	int64_t id; /* 0 for none. */
	enum scope scope;
	char name[TOKEN_NAME_BYTES + 1];
	char machines[TOKEN_PATTERN_BYTES + 1]; /* A shell pattern. Empty for all. */
};

/* ERR_INPUT for a name that is empty, too long, not text, or a number. `machines` may be NULL. */
MUST_USE struct error *token_create(struct db *db, const char *name, enum scope scope, const char *machines,
				    struct secret *out);
/* The token with that id, or all with that name, and their sessions. ERR_NOT_FOUND if there is none. */
MUST_USE struct error *tokens_revoke(struct db *db, const char *name_or_id, uint64_t *count);

/* Whether the database has a token or a run. */
MUST_USE struct error *database_is_in_use(struct db *db, bool *any);

/* Both leave *out alone if the secret is unknown. */
MUST_USE struct error *token_find(struct db *db, const char *secret, struct token *out);
MUST_USE struct error *session_find(struct db *db, const char *secret, struct token *out);

MUST_USE struct error *session_create(struct db *db, const struct token *token, struct secret *out);
MUST_USE struct error *session_end(struct db *db, const char *secret);

#include "db/token.h"

#include <assert.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/sha256.h"
#include "base/text.h"
#include "db/pg/db.h"

enum { RANDOM_BYTES = 24 };

struct error *secret_new(const char *prefix, struct secret *out)
{
	uint8_t random[RANDOM_BYTES];
	assert(strlen(prefix) + 2 * sizeof random < sizeof out->text);
	if (getentropy(random, sizeof random) != 0)
		return error_errno("drawing a secret");
	text_hex((struct bytes){ .data = random, .size = sizeof random }, stpcpy(out->text, prefix));
	return NULL;
}

/* A secret has 192 random bits and cannot be guessed, so neither a slow hash nor a constant-time look-up is needed. */
static struct sha256 hash_of(const char *secret)
{
	return sha256_of(bytes_of_text(secret));
}

struct error *token_create(struct db *db, const char *name, enum scope scope, const char *machines, struct secret *out)
{
	static const char sql[] = "INSERT INTO token (name, scope, hash, machines) VALUES ($1, $2, $3, $4)";
	int64_t number;
	if (!*name || strlen(name) > TOKEN_NAME_BYTES || !text_is_utf8(name))
		return error_new(ERR_INPUT, "a token's name is 1 to %d bytes of UTF-8 text", TOKEN_NAME_BYTES);
	if (text_to_i64(name, &number))
		return error_new(ERR_INPUT, "a token's name cannot be a number, which would be taken for an id");
	if (machines && (!*machines || strlen(machines) > TOKEN_PATTERN_BYTES || !text_is_utf8(machines)))
		return error_new(ERR_INPUT, "a pattern of machines is 1 to %d bytes of UTF-8 text",
				 TOKEN_PATTERN_BYTES);

	struct secret secret;
	TRY(secret_new("plt_", &secret));
	struct sha256 hash = hash_of(secret.text);
	TRY(db_exec(db, sql, DB_ARGS(db_text(name), db_text(scope_name(scope)), db_text(hash.text), db_text(machines)),
		    NULL));
	*out = secret;
	return NULL;
}

struct error *tokens_revoke(struct db *db, const char *name_or_id, uint64_t *count)
{
	TRY(db_exec(db, "DELETE FROM token WHERE name = $1 OR id::text = $1", DB_ARGS(db_text(name_or_id)), count));
	/* The message leaves the argument out, in case the user gave the secret itself. */
	return *count ? NULL : error_new(ERR_NOT_FOUND, "no token has that name or id; `token list` shows them");
}

struct error *database_is_in_use(struct db *db, bool *any)
{
	int64_t found;
	TRY(db_query_i64(db, "SELECT EXISTS (SELECT FROM token) OR EXISTS (SELECT FROM run)", DB_NO_ARGS, &found));
	*any = found;
	return NULL;
}

static struct error *find_by_hash(struct db *db, const char *sql, const char *secret, struct token *out)
{
	struct sha256 hash = hash_of(secret);
	SCOPED(rows) rows = NULL;
	TRY(error_wrap(db_query(db, sql, DB_ARGS(db_text(hash.text)), &rows), "checking the token"));
	if (rows_count(rows) == 0)
		return NULL;
	out->id = rows_i64(rows, 0, 0);
	out->scope = scope_named(rows_text(rows, 0, 1));
	snprintf(out->name, sizeof out->name, "%s", rows_text(rows, 0, 2));
	snprintf(out->machines, sizeof out->machines, "%s", rows_text(rows, 0, 3) ?: "");
	return NULL;
}

struct error *token_find(struct db *db, const char *secret, struct token *out)
{
	/* used_at is written at most every five minutes, since a write makes the request wait for the disk. */
	static const char sql[] = "WITH used AS (UPDATE token SET used_at = now() WHERE hash = $1"
				  "   AND (used_at IS NULL OR used_at < now() - interval '5 minutes'))"
				  " SELECT id, scope, name, machines FROM token WHERE hash = $1";
	return find_by_hash(db, sql, secret, out);
}

struct error *session_find(struct db *db, const char *secret, struct token *out)
{
	static const char sql[] = "SELECT t.id, t.scope, t.name, t.machines"
				  " FROM token_session s"
				  " JOIN token t ON t.id = s.token_id"
				  " WHERE s.hash = $1 AND s.expires_at > now()";
	return find_by_hash(db, sql, secret, out);
}

struct error *session_create(struct db *db, const struct token *token, struct secret *out)
{
	static const char sql[] = "WITH expired AS (DELETE FROM token_session WHERE expires_at < now())"
				  " INSERT INTO token_session VALUES ($1, $2, now() + $3 * interval '1 second')";
	struct secret secret;
	TRY(secret_new("pls_", &secret));
	struct sha256 hash = hash_of(secret.text);
	TRY(db_exec(db, sql, DB_ARGS(db_text(hash.text), db_i64(token->id), db_double(SESSION_SECONDS)), NULL));
	*out = secret;
	return NULL;
}

struct error *session_end(struct db *db, const char *secret)
{
	struct sha256 hash = hash_of(secret);
	return db_exec(db, "DELETE FROM token_session WHERE hash = $1", DB_ARGS(db_text(hash.text)), NULL);
}

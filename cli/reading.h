/*
 * reading.h: where a command that only reads gets its answers: from the server that --server names, or else from the
 * database. Both give the same results and the same errors.
 */
#pragma once

#include "base/json.h"
#include "cli/command.h"
#include "db/profiles/profiles.h"

#define OPTION_READ_SERVER \
	BRACED(.name = "server", .value = "URL", .help = "ask this server, with PERFLEDGER_TOKEN if it needs one")

struct reading {
	const struct args *args;
	/* Only one of them is set. */
	struct db *db;
	struct remote *remote;
};

MUST_USE struct error *reading_open(const struct args *args, struct reading *out);
void reading_clear(struct reading *reading);
#define AUTO_READING __attribute__((cleanup(reading_clear))) struct reading

/* profile_load() for the run of that name. */
MUST_USE struct error *reading_profile(const struct reading *reading, const char *run, const char *test,
				       enum profile_parts parts, struct profile **out);

struct question_field {
	const char *name, *value; /* Without a value, it is left out. */
};

#define QUESTION_FIELDS(...) ((const struct question_field[]){ __VA_ARGS__, { 0 } })
#define QUESTION_OPTIONS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A request to the read API. Either list may be NULL. */
struct question {
	const char *path;	    /* Below /api/v1/. */
	const char *const *options; /* The command's options that the API takes under the same names. */
	const struct question_field *fields;
	bool needs_analysis; /* Waits some seconds for the server's workers, and then warns and goes on without. */
	bool *went_without;  /* Set if it did. May be NULL. */
};

/* These two need a server. This one gives JSON that may be printed as it came: it has no control characters, and no
 * line end. */
MUST_USE struct error *reading_ask_text(const struct reading *reading, const struct question *question,
					struct buffer *out);
/* ERR_INPUT unless the reply is JSON of that type. */
MUST_USE struct error *reading_ask_json(const struct reading *reading, const struct question *question, json_type type,
					json_t **out);

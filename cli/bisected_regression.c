#include "cli/bisected_regression.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/database.h"
#include "cli/remote.h"
#include "db/pg/db.h"
#include "model/order.h"
#include "views/regressions_reader.h"

static struct error *load(struct reading *reading, int64_t id, struct regressions **out)
{
	if (!reading->remote)
		return regressions_load(reading->db, &(struct regression_query){ .id = id }, out);
	const struct question question = { .path = "regressions",
					   .fields =
						   QUESTION_FIELDS({ "id", args_text(reading->args, "regression") }) };
	AUTO_JSON entries = NULL;
	TRY(reading_ask_json(reading, &question, JSON_ARRAY, &entries));
	*out = regressions_read(entries);
	if (!getenv("PERFLEDGER_TOKEN"))
		log_warning("PERFLEDGER_TOKEN is not set, so the commit will not be noted on the server");
	return NULL;
}

struct error *bisected_regression_load(const struct args *args, struct bisected_regression *out)
{
	int64_t id = 0;
	TRY(args_integer(args, "regression", 1, INT64_MAX, &id));
	if (!id)
		return args_flag(args, "server") ? error_new(ERR_USAGE, "--server goes only with --regression") : NULL;
	TRY(reading_open(args, &out->reading));
	TRY(load(&out->reading, id, &out->list));
	if (!out->list->list.count)
		return error_new(ERR_NOT_FOUND, "there is no regression %" PRId64, id);
	out->entry = out->list->list.items;
	return NULL;
}

void bisected_regression_clear(struct bisected_regression *regression)
{
	regressions_free(regression->list);
	reading_clear(&regression->reading);
}

struct error *bisected_regression_ends(const struct bisected_regression *regression, struct arena *arena,
				       const char *ends[SIDES])
{
	const struct regression *entry = regression->entry;
	const char *orders[SIDES] = { entry->previous_order, entry->last_order ?: entry->order };
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (!orders[side])
			return error_new(ERR_USAGE, "regression %" PRId64 " has no %s revision: give GOOD and BAD",
					 entry->id, side_name(side));
		/* A build's number must not pass for the first digits of a hash, nor a branch for the revision. */
		struct hash_text digits = order_commit(orders[side]);
		ends[side] =
			*digits.text ? arena_text(arena, digits.text) : arena_printf(arena, "tags/%s", orders[side]);
	}
	return NULL;
}

/* Hours may have passed, so it does not count on the first connection. */
struct error *bisected_regression_note(struct bisected_regression *regression, const struct commit *commit)
{
	int64_t id = regression->entry->id;
	if (regression->reading.remote) {
		AUTO_JSON body = json_pack("{s[I] ss so}", "ids", (json_int_t)id, "commit", commit->hash, "subject",
					   json_text(commit->subject));
		AUTO_JSON answer = NULL;
		return remote_json(regression->reading.remote,
				   &(struct remote_call){ .path = "regressions/triage", .json = body }, &answer);
	}
	SCOPED(db) db = NULL;
	AUTO_FREE char *subject = text_as_utf8(commit->subject);
	TRY(database_open(regression->reading.args, &db));
	SCOPED(rows) entries = NULL;
	return regressions_triage(
		db, &(struct triage){ .ids = &id, .count = 1, .commit = commit->hash, .subject = subject }, &entries);
}

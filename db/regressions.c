#include "db/regressions.h"

#include <assert.h>
#include <ctype.h>

#include "base/text.h"
#include "db/mutes.h"
#include "db/pg/db.h"
#include "model/commit.h"

enum { LONGEST_LINK = 2000 };

static const char *const status_names[] = {
	[STEP_PROVISIONAL] = "provisional",
	[STEP_CONFIRMED] = "confirmed",
};

const char *step_status_name(enum step_status status)
{
	return status_names[status];
}

enum step_status step_status_named(const char *name)
{
	size_t status = COUNT_OF(status_names);
	text_find(name, status_names, COUNT_OF(status_names), &status);
	assert(status < COUNT_OF(status_names)); /* The column's constraint allows no other. */
	return status;
}

struct error *check_choice(const char *what, const char *word, const char *const *choices)
{
	AUTO_BUFFER list = { 0 };
	for (const char *const *choice = choices; *choice; choice++) {
		if (!word || text_equal(word, *choice))
			return NULL;
		buffer_printf(&list, "%s%s", choice == choices ? "" : choice[1] ? ", " : " or ", *choice);
	}
	return error_new(ERR_INPUT, "the %s is %s, not \"%s\"", what, buffer_text(&list), word);
}

/* The pages show it as a link, so a scheme such as javascript: must be refused. */
static struct error *check_link(const char *link)
{
	if (!link || !*link)
		return NULL;
	size_t scheme = strncasecmp(link, "https://", 8) == 0 ? 8 : strncasecmp(link, "http://", 7) == 0 ? 7 : 0;
	const char *end = link;
	while (*end && *end != ' ' && !iscntrl((unsigned char)*end))
		end++;
	if (!scheme || !link[scheme] || *end || end - link > LONGEST_LINK)
		return error_new(ERR_INPUT, "a bug's link is an http or https URL of at most %d bytes", LONGEST_LINK);
	return NULL;
}

struct error *regressions_triage(struct db *db, const struct triage *triage, struct rows **out)
{
	static const char sql[] =
		"WITH changed AS ("
		"  UPDATE step"
		"  SET triage = coalesce($2, triage), bug = nullif(coalesce($3, bug), ''),"
		"   guilty_commit = nullif(coalesce($4, guilty_commit), ''),"
		"   guilty_subject = CASE WHEN $4 IS NULL THEN guilty_subject WHEN $4 <> '' THEN $5 END"
		"  WHERE id = ANY($1)"
		"  RETURNING id, " STEP_STATE " state, fixed_order_id, " STEP_IS_MUTED " muted, bug)"
		" SELECT id, state, (SELECT name FROM run_order WHERE id = fixed_order_id) fixed_order, muted, bug"
		" FROM (SELECT DISTINCT unnest($1) id) asked"
		" LEFT JOIN changed USING (id)"
		" ORDER BY id";
	TRY(CHECK_CHOICE("state", triage->state, TRIAGE_STATES));
	TRY(check_link(triage->bug));
	if (triage->commit && *triage->commit && !commit_hash_is_whole(triage->commit))
		return error_new(ERR_INPUT, "a commit is given by its whole hash, in lower case");
	AUTO_ARENA arena = { 0 };
	const char *subject = triage->subject ? commit_cut_subject(&arena, triage->subject) : NULL;
	AUTO_DB_ARRAY ids = db_array_of_ids(triage->ids, triage->count);

	SCOPED(transaction) transaction = NULL;
	SCOPED(rows) entries = NULL;
	TRY(db_begin(db, &transaction));
	TRY(db_query(db, sql,
		     DB_ARGS(db_array(&ids), db_text(triage->state), db_text(triage->bug), db_text(triage->commit),
			     db_text(subject)),
		     &entries));
	for (size_t row = 0; row < rows_count(entries); row++)
		if (rows_is_null(entries, row, TRIAGED_STATE))
			return error_new(ERR_NOT_FOUND, "there is no regression %" PRId64,
					 rows_i64(entries, row, TRIAGED_ID));
	TRY(db_commit(TAKE(transaction)));
	*out = TAKE(entries);
	return NULL;
}

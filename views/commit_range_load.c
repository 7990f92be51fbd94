#include "db/commits/commits.h"
#include "model/suite.h"
#include "model/url_template.h"
#include "views/commit_range.h"

static struct error *add_links(struct db *db, const struct range_request *request, struct commit_range known,
			       struct arena *arena, struct linked_range *out)
{
	const struct suite *suite = request->suite;
	const char *from = request->from, *to = request->to;
	struct linked_range range = { .from = arena_text(arena, from),
				      .to = arena_text(arena, to),
				      .url = range_url_fill(arena, suite->range_url, from, to),
				      .is_counted = known.is_known,
				      .count = known.total };
	arena_list_init(&range.list, arena, known.count + 1);
	vector_for_each(commit, &known)
		*arena_list_add(&range.list) =
			(struct linked_commit){ .hash = commit->hash,
						.subject = commit->subject,
						.url = commit_url_fill(arena, suite->commit_url, commit->hash) };
	if (!known.is_known && to) {
		struct linked_commit last = { .hash = range.to, .url = commit_url_fill(arena, suite->commit_url, to) };
		if (known.knows_to)
			TRY(commit_subject(db, to, arena, &last.subject));
		if (last.url || last.subject)
			*arena_list_add(&range.list) = last;
	}
	*out = range.url || range.is_counted || range.list.count ? range : (struct linked_range){ 0 };
	return NULL;
}

struct error *commit_ranges_load(struct db *db, const struct range_request *requests, size_t count, struct arena *arena,
				 struct linked_range *out)
{
	AUTO_FREE struct range_ends *ends = xcalloc(count, sizeof *ends);
	AUTO_FREE struct commit_range *known = xcalloc(count, sizeof *known);
	for (size_t i = 0; i < count; i++)
		ends[i] = (struct range_ends){ .from = requests[i].from, .to = requests[i].to };
	TRY(commits_between_each(db, ends, count, LISTED_COMMITS, arena, known));
	for (size_t i = 0; i < count; i++)
		TRY(add_links(db, &requests[i], known[i], arena, &out[i]));
	return NULL;
}

struct error *commit_range_load(struct db *db, const struct suite *suite, const char *from, const char *to,
				struct arena *arena, struct linked_range *out)
{
	return commit_ranges_load(db, &(struct range_request){ suite, from, to }, 1, arena, out);
}

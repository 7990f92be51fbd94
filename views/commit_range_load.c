#include "db/commits/commits.h"
#include "model/suite.h"
#include "model/url_template.h"
#include "views/commit_range.h"

struct error *commit_range_load(struct db *db, const struct suite *suite, const char *from, const char *to,
				struct arena *arena, struct linked_range *out)
{
	struct commit_range known;
	TRY(commits_between(db, from, to, LISTED_COMMITS, arena, &known));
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
		TRY(commit_subject(db, to, arena, &last.subject));
		if (last.url || last.subject)
			*arena_list_add(&range.list) = last;
	}
	*out = range.url || range.is_counted || range.list.count ? range : (struct linked_range){ 0 };
	return NULL;
}

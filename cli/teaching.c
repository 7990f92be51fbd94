#include "cli/teaching.h"

#include "base/log.h"
#include "base/process/interrupt.h"
#include "bot/git.h"
#include "bot/new_commits.h"
#include "cli/remote.h"
#include "db/commits/teaching.h"
#include "db/runs/order.h"

/* Takes over `body`. */
static struct error *post(struct remote *remote, const char *path, json_t *body, json_t **reply)
{
	AUTO_JSON request = body;
	return remote_json(remote, &(struct remote_call){ .path = path, .json = request }, reply);
}

static struct error *copy_hashes(const json_t *reply, const char *key, struct arena *arena, struct strings *out)
{
	AUTO_VECTOR struct strings hashes = { 0 };
	TRY(error_wrap(commit_hashes_from_json(json_object_get(reply, key), SIZE_MAX, &hashes), "the server's reply"));
	vector_for_each(hash, &hashes)
		vector_push(out, arena_text(arena, *hash));
	return NULL;
}

static struct error *filter_known(void *context, struct strings hashes, struct arena *arena, struct strings *out)
{
	const struct commit_target *target = context;
	TRY(interrupt_check());
	if (target->db)
		return commits_filter_known(target->db, hashes, arena, out);
	AUTO_JSON reply = NULL;
	json_t *array = json_array();
	json_push_texts(array, hashes);
	TRY(post(target->remote, "commits/known", json_pack("{so}", "hashes", array), &reply));
	return copy_hashes(reply, "known", arena, out);
}

static struct error *list_gaps(struct commit_target target, struct arena *arena, struct strings *out)
{
	if (target.db)
		return commits_list_gaps(target.db, arena, out);
	AUTO_JSON reply = NULL;
	TRY(post(target.remote, "commits/gaps", json_object(), &reply));
	return copy_hashes(reply, "gaps", arena, out);
}

/* Appends the gaps that the repository can fill. */
static struct error *find_gaps(struct commit_target target, const char *folder, struct arena *arena,
			       struct strings *out)
{
	AUTO_VECTOR struct strings gaps = { 0 };
	TRY(list_gaps(target, arena, &gaps));
	if (!gaps.count)
		return NULL;
	const char **found = arena_alloc(arena, gaps.count, sizeof *found);
	TRY(git_resolve(folder, gaps, arena, found));
	for (size_t i = 0; i < gaps.count; i++)
		if (found[i])
			vector_push(out, found[i]);
	return NULL;
}

static struct error *send_batch(struct commit_target target, const struct commit *commits, size_t count,
				struct teaching_result *out)
{
	if (target.db)
		return commits_teach(target.db, commits, count, out);
	AUTO_JSON reply = NULL;
	TRY(post(target.remote, "commits", json_pack("{so}", "commits", commits_json(commits, count)), &reply));
	*out = (struct teaching_result){ .added = (size_t)json_get_integer(reply, "added"),
					 .has_runs = json_is_true(json_object_get(reply, "has_runs")) };
	return NULL;
}

struct error *teach_commits(struct commit_target target, const char *folder, struct strings tips,
			    struct teaching_summary *out)
{
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings starts = { 0 };
	AUTO_VECTOR struct commits commits = { 0 };
	TRY(find_gaps(target, folder, &arena, &starts));
	vector_for_each(tip, &tips)
		vector_push(&starts, *tip);
	TRY(new_commits_find(folder, starts, (struct commit_asker){ filter_known, &target }, &arena, &commits));
	/* Oldest first, so that after an interruption the next try goes on where this one stopped. */
	struct teaching_summary summary = { 0 };
	for (size_t sent = 0; sent < commits.count; sent += COMMIT_BATCH) {
		struct teaching_result result;
		log_progress("sending commits: %zu of %zu", sent, commits.count);
		TRY(interrupt_check());
		TRY(send_batch(target, commits.items + sent, MIN(commits.count - sent, (size_t)COMMIT_BATCH), &result));
		summary.added += result.added;
		summary.has_runs |= result.has_runs;
	}
	*out = summary;
	return NULL;
}

struct error *teaching_place_runs(struct commit_target target, size_t *reordered)
{
	if (target.db)
		return orders_sort_all(target.db, reordered);
	AUTO_JSON reply = NULL;
	TRY(post(target.remote, "commits/place", json_object(), &reply));
	*reordered = (size_t)json_get_integer(reply, "reordered");
	return NULL;
}

struct error *teaching_find_fork(struct commit_target target, const char *folder, const char *hash, struct arena *arena,
				 const char **out)
{
	return new_commits_find_base(folder, hash, (struct commit_asker){ filter_known, &target }, arena, out);
}

#include "views/comparison/bases.h"

#include "base/text.h"
#include "db/commits/commits.h"
#include "db/pg/db.h"
#include "db/runs/run_base.h"
#include "model/branch.h"
#include "model/order.h"

static bool is_patch(const struct comparison_side *side)
{
	return text_equal(side->branch, PATCH_BRANCH);
}

/* NULL for a patch run that names no commit. */
static const char *revision_of(const struct comparison_side *side)
{
	if (!is_patch(side))
		return side->order;
	return *order_commit(side->revision).text ? side->revision : NULL;
}

/* False if either is not known. */
static bool revisions_differ(const char *a, const char *b)
{
	return a && b && !order_is_same_revision(a, b);
}

static const char *explain_choice(const struct run_base *base, const struct comparison_side *before,
				  struct arena *arena)
{
	const char *series = before->branch ? arena_printf(arena, "the branch %s", before->branch) : "the main line";
	if (base->branch && !before->branch)
		series = arena_printf(arena, "the main line, since the branch %s has none", base->branch);
	if (!before->id)
		return base->reason == BASE_NAMED_ANCESTOR
			       ? arena_printf(
					 arena,
					 "The machine has measured neither the patch's base, %s, nor a known ancestor of it.",
					 base->named)
			       : NULL;
	switch (base->reason) {
	case BASE_BRANCH_FORK:
		return arena_printf(
			arena, "The branch has no earlier run, so this is compared with %s where it forked.", series);
	case BASE_NAMED_ANCESTOR:
		return arena_printf(arena, "The base is the nearest measured ancestor of %s on %s.",
				    commit_short_name(arena, base->named), series);
	case BASE_PATCH_FORK:
		return arena_printf(arena, "The base is the patch's nearest measured ancestor on %s.", series);
	case BASE_LATEST:
		return arena_printf(arena, "%s base is what was the latest run on %s.",
				    base->named ? "The" : "No measured ancestor of the patch is known, so the", series);
	default:
		return NULL;
	}
}

/* Whether both commits are known, and the first is not in the history of the second. */
static struct error *is_missing_from(struct db *db, const char *commit, const char *tip, bool *out)
{
	struct commit_place places[2];
	size_t found = 0;
	TRY(commits_find(db, (const char *[]){ commit, tip }, 2, places));
	if (places[0].id && places[0].graph == places[1].graph)
		TRY(commits_find_ancestor(db, &places[1], &places[0], 1, &found));
	*out = found == SIZE_MAX;
	return NULL;
}

static const char *count_commits(const struct commit_range *range, struct arena *arena)
{
	return commit_range_size(arena, &(struct linked_range){ .is_counted = range->is_known, .count = range->total });
}

/* The base lies before `start`, on which the patch is built. `is_sure` is for where git's history does not tell. */
static struct error *find_gap_before(struct db *db, const char *start, bool is_sure, struct arena *arena,
				     struct base_remarks *out)
{
	struct commit_range range;
	if (!revisions_differ(out->from, start))
		return NULL;
	TRY(commits_between(db, out->from, start, 0, arena, &range));
	if (range.is_known ? !range.total : !is_sure)
		return NULL;
	out->gap = arena_printf(arena, "Besides the patch, this compares %s from %s up to %s.",
				count_commits(&range, arena), commit_short_name(arena, out->from),
				commit_short_name(arena, start));
	out->to = start;
	return NULL;
}

/* The base is not in the history of `start`, on which the patch is built. */
static struct error *find_gap_after(struct db *db, const char *start, struct arena *arena, struct base_remarks *out)
{
	struct commit_range range;
	TRY(commits_between(db, start, out->from, 0, arena, &range));
	out->gap =
		arena_printf(arena, "The base has %s that the patch lacks, which may look like a change or hide one.",
			     count_commits(&range, arena));
	out->to = out->from;
	out->from = start;
	return NULL;
}

/*
 * The patch's fork is the last of its ancestors that was known when it was sent. So only of a commit that was known by
 * then can it be said that the patch lacks it.
 */
static struct error *find_gap_to_base(struct db *db, const struct run_base *base, struct arena *arena,
				      struct base_remarks *out)
{
	const char *start = base->fork ?: out->to;
	bool lacks_named, lacks_base = false;
	TRY(is_missing_from(db, base->named_commit ? base->named_fork : base->named, start, &lacks_named));
	if (lacks_named || base->reason == BASE_LATEST)
		TRY(is_missing_from(db, out->from, start, &lacks_base));
	if (lacks_base)
		return find_gap_after(db, start, arena, out);
	if (base->reason == BASE_NAMED_ANCESTOR && !lacks_named)
		return find_gap_before(db, base->named_commit ?: base->named, true, arena, out);
	return find_gap_before(db, base->fork, base->reason == BASE_PATCH_FORK, arena, out);
}

static struct error *load_order(struct db *db, int64_t run, struct arena *arena, const char **out)
{
	static const char sql[] = "SELECT coalesce((SELECT revision FROM patch WHERE run_id = run.id), name)"
				  " FROM run"
				  " JOIN run_order ON run_order.id = order_id"
				  " WHERE run.id = $1";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(run)), &rows));
	*out = rows_count(rows) ? arena_text(arena, rows_text(rows, 0, 0)) : NULL;
	return NULL;
}

static struct error *find_gap_between_patches(struct db *db, int64_t earlier_run, const struct run_base *later,
					      bool is_its_base, struct arena *arena, struct base_remarks *out)
{
	struct run_base earlier;
	TRY(run_base_find(db, earlier_run, arena, &earlier));
	struct {
		const char *from, *to;
	} starts[3] = { { earlier.start, later->start } };
	if (!is_its_base) {
		starts[1].from = earlier.named_commit;
		starts[1].to = later->named_commit;
		TRY(load_order(db, earlier.run.id, arena, &starts[2].from));
		TRY(load_order(db, later->run.id, arena, &starts[2].to));
	} else if (!revisions_differ(out->from, later->start)) {
		return NULL;
	}
	for (size_t i = 0; !out->gap && i < COUNT_OF(starts); i++) {
		if (!revisions_differ(starts[i].from, starts[i].to))
			continue;
		out->from = starts[i].from;
		out->to = starts[i].to;
		out->gap = arena_printf(
			arena,
			"The two patch runs have different bases, %s and %s, so they may differ by the commits between those.",
			commit_short_name(arena, out->from), commit_short_name(arena, out->to));
	}
	return NULL;
}

/* Not from a revision count to a commit, nor from a commit to its uncommitted changes. */
static bool have_commits_between(const char *from, const char *to)
{
	struct hash_text commit = order_commit(from);
	if (*commit.text)
		return !order_is_same_revision(commit.text, order_commit(to).text);
	return !from || from[strspn(from, "0123456789")];
}

struct error *base_remarks_load(struct db *db, struct comparison *comparison, struct base_remarks *out)
{
	const struct comparison_side *before = &comparison->before, *after = &comparison->after;
	struct arena *arena = &comparison->arena;
	struct run_base base;
	*out = (struct base_remarks){ .from = revision_of(before), .to = revision_of(after) };
	if (!after->branch)
		return NULL;
	TRY(run_base_find(db, after->id, arena, &base));
	bool is_its_base = base.run.id == before->id;
	if (is_its_base)
		out->choice = explain_choice(&base, before, arena);
	if (!is_patch(after) || !before->id)
		return NULL;
	if (is_patch(before))
		TRY(find_gap_between_patches(db, before->id, &base, is_its_base, arena, out));
	if (out->gap || (is_patch(before) && !is_its_base))
		return NULL;
	if (is_its_base && order_is_same_revision(before->order, out->to) && !order_is_dirty(out->to))
		out->choice =
			"The patch names the base's own commit, so only changes that were not committed can differ.";
	TRY(is_its_base ? find_gap_to_base(db, &base, arena, out) : find_gap_before(db, base.fork, false, arena, out));
	if (!out->gap && out->from && order_is_dirty(out->from) && !order_is_dirty(after->revision ?: ""))
		out->gap = "The base was measured with changes that were not committed.";
	if (!out->gap && !have_commits_between(out->from, out->to))
		out->to = NULL;
	return NULL;
}

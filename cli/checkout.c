#include "cli/checkout.h"

#include "base/log.h"
#include "base/text.h"
#include "bot/git.h"
#include "cli/sources.h"
#include "db/suites.h"
#include "ingest/pending_run_sources.h"
#include "model/branch.h"
#include "model/order.h"

#define DIGITS "0123456789"

struct checkout {
	const char *folder;
	bool is_named; /* By --repo. Otherwise the folder may be no checkout, or that of another project. */
	bool is_dry_run;
	struct commit_target target;
	struct arena *arena;
	struct run_labels *labels;
};

struct error *checkout_check(const char *folder)
{
	if (!*folder)
		return error_new(ERR_USAGE, "--repo: must not be empty");
	return error_wrap(git_check(folder), "--repo %s", folder);
}

static struct error *resolve_all(const struct checkout *checkout, struct strings revisions, const char **hashes)
{
	SCOPED(error) err = git_resolve(checkout->folder, revisions, checkout->arena, hashes);
	if (err)
		memset(hashes, 0, revisions.count * sizeof *hashes);
	return checkout->is_named ? TAKE(err) : NULL;
}

static struct error *resolve_one(const struct checkout *checkout, const char *revision, const char **hash)
{
	return resolve_all(checkout, (struct strings){ &revision, 1 }, hash);
}

/* The commit whose digits are in the order, or NULL. Git would prefer a branch that looks like a hash. */
static struct error *find_by_digits(const struct checkout *checkout, const char *order, const char **hash)
{
	struct hash_text digits = order_commit(order);
	*hash = NULL;
	if (*digits.text)
		TRY(resolve_one(checkout, digits.text, hash));
	if (*hash && !text_after(*hash, digits.text))
		*hash = NULL;
	return NULL;
}

static bool is_relative_to_head(const char *revision)
{
	const char *rest = text_after(revision, "HEAD");
	return rest && (!*rest || *rest == '~' || *rest == '^');
}

/*
 * Finds the commit of a revision from the command line. A name that will move on, such as a branch's, is replaced by
 * the hash. A number is a build's, and a tag with a version in it is a better name than a hash.
 */
static struct error *settle_revision(const struct checkout *checkout, const char **revision, const char **hash)
{
	enum { ANY, TAG, BRANCH, KINDS };
	const char *name = *revision;
	if (*order_commit(name).text || !name[strspn(name, DIGITS)] ||
	    !(checkout->is_named || is_relative_to_head(name)))
		return find_by_digits(checkout, name, hash);
	const char *found[KINDS], *names[KINDS] = { [ANY] = name,
						    [TAG] = arena_printf(checkout->arena, "refs/tags/%s", name),
						    [BRANCH] = arena_printf(checkout->arena, "refs/heads/%s", name) };
	TRY(resolve_all(checkout, (struct strings){ names, strpbrk(name, "~^@") ? 1 : KINDS },
			memset(found, 0, sizeof found)));
	if (checkout->is_named && found[TAG] && found[BRANCH] && !text_equal(found[TAG], found[BRANCH]))
		return error_new(ERR_INPUT, "%s is both a tag and a branch in %s: say tags/%s or heads/%s", name,
				 checkout->folder, name, name);
	*hash = found[ANY];
	if (*hash && !(found[TAG] && strpbrk(name, DIGITS)))
		*revision = *hash;
	return NULL;
}

/* Git's failure fails the run only if the folder was named. Takes over `failure`. */
static struct error *forgive(const struct checkout *checkout, struct error *failure)
{
	SCOPED(error) err = failure;
	if (err && !checkout->is_named)
		log_warning("%s; the run is sent without it", error_text(err));
	return checkout->is_named ? TAKE(err) : NULL;
}

/* Finds the commit of --against. Where that stays a name, an order of that name still comes first. */
static struct error *link_base(const struct checkout *checkout)
{
	struct run_labels *labels = checkout->labels;
	const char *name = labels->against, **hash = &labels->against_commit;
	if (text_after(name, PATCH_PREFIX) || text_equal(name, "latest"))
		return NULL;
	TRY(settle_revision(checkout, &labels->against, hash));
	if (!*hash && !*order_commit(name).text && name[strspn(name, DIGITS)]) {
		/* The checkout of a pull request has its base only as a remote's branch. */
		const char *found[2],
			*names[2] = { name, arena_printf(checkout->arena, "refs/remotes/origin/%s", name) };
		TRY(resolve_all(checkout, (struct strings){ names, 2 }, found));
		*hash = found[0] ?: found[1];
	}
	if (!*hash && is_relative_to_head(name))
		log_warning("--against: the checkout has no commit %s; a shallow clone needs more history", name);
	if (!*hash || checkout->is_dry_run)
		return NULL;
	struct error *err =
		teaching_find_fork(checkout->target, checkout->folder, *hash, checkout->arena, &labels->against_fork);
	return forgive(checkout, error_wrap(err, "the history of %s", name));
}

/* What is measured at HEAD is the work tree. */
static struct error *settle_head(const struct checkout *checkout, const char **hash)
{
	bool is_dirty = false;
	TRY(resolve_one(checkout, "HEAD", hash));
	if (!*hash)
		return NULL;
	TRY(forgive(checkout, error_wrap(git_has_changes(checkout->folder, &is_dirty), "the work tree's state")));
	checkout->labels->order = is_dirty ? arena_printf(checkout->arena, "%s" DIRTY_SUFFIX, *hash) : *hash;
	return NULL;
}

/* A name is placed among hashes by time. */
static struct error *note_commit_time(const struct checkout *checkout, const char *hash)
{
	SCOPED(git_log) log = NULL;
	struct commit commit;
	TRY(git_log_open(checkout->folder, (struct strings){ &hash, 1 }, &log));
	TRY(git_log_next(log, checkout->arena, &commit));
	checkout->labels->commit_time = commit.time ?: checkout->labels->commit_time;
	return NULL;
}

/* The tip of the branch that the patch is meant for, or NULL. */
static struct error *find_target(const struct checkout *checkout, const char **tip)
{
	static const char *const places[] = { "refs/remotes/origin", "refs/heads" };
	const char *named = checkout->labels->branch;
	AUTO_VECTOR struct strings names = { 0 };
	for (size_t place = 0; place < COUNT_OF(places); place++) {
		char *rest = arena_text(checkout->arena,
					named ? branch_without_ref_prefix(named) : "HEAD," USUAL_MAIN_BRANCHES);
		while (rest)
			vector_push(&names, arena_printf(checkout->arena, "%s/%s", places[place],
							 strsep(&rest, named ? "" : ",")));
	}
	const char **found = arena_alloc(checkout->arena, names.count, sizeof *found);
	TRY(resolve_all(checkout, names, found));
	*tip = NULL;
	for (size_t i = 0; !*tip && i < names.count; i++)
		*tip = found[i];
	return NULL;
}

/* The branch has usually moved on since its last run, so that the true fork point is not yet known. */
static struct error *link_fork(const struct checkout *checkout, const char *hash)
{
	struct run_labels *labels = checkout->labels;
	const char *tip = NULL, *fork;
	TRY(teaching_find_fork(checkout->target, checkout->folder, hash, checkout->arena, &labels->fork));
	if (!labels->against || text_after(labels->against, PATCH_PREFIX))
		TRY(find_target(checkout, &tip));
	if (!tip)
		return NULL;
	/* A shallow clone may lack it. */
	SCOPED(error) unrelated = git_merge_base(checkout->folder, hash, tip, checkout->arena, &fork);
	if (unrelated || text_equal(fork, labels->fork))
		return NULL;
	const char *known = labels->fork;
	if (!text_equal(fork, hash))
		TRY(teaching_find_fork(checkout->target, checkout->folder, fork, checkout->arena, &known));
	labels->against_commit = text_equal(known, fork) ? NULL : fork;
	return NULL;
}

static struct error *tell_of_commit(const struct checkout *checkout, const char *order, const char *hash)
{
	struct run_labels *labels = checkout->labels;
	if (checkout->is_dry_run)
		return NULL;
	if (labels->try_label)
		return link_fork(checkout, hash);
	if (!order_is_hash(order, (struct hash_lengths){ UINT64_MAX }))
		TRY(note_commit_time(checkout, hash));
	struct teaching_summary summary;
	size_t reordered;
	TRY(teach_commits(checkout->target, checkout->folder, (struct strings){ &hash, 1 }, &summary));
	return summary.has_runs ? teaching_place_runs(checkout->target, &reordered) : NULL;
}

/* `reported` is what may be the report's order. If `may_default`, a run without any is at HEAD. */
static struct error *link_commit(const struct checkout *checkout, struct strings reported, bool may_default)
{
	struct run_labels *labels = checkout->labels;
	const char *hash = NULL;
	if (labels->against)
		TRY(link_base(checkout));
	if (labels->order ? text_equal(labels->order, "HEAD") : may_default && !reported.count)
		TRY(settle_head(checkout, &hash));
	else if (labels->order)
		TRY(settle_revision(checkout, &labels->order, &hash));
	const char *order = labels->order;
	for (size_t i = 0; !labels->order && !hash && i < reported.count; i++) {
		order = reported.items[i];
		TRY(find_by_digits(checkout, order, &hash));
	}
	if (!hash) {
		if (checkout->is_named)
			log_warning("%s has no commit %s, so the run gets no ancestry from it", checkout->folder,
				    order ?: "to go by");
		else if (labels->order && is_relative_to_head(order))
			log_warning("the current folder is no checkout that has %s, so that is taken as a name", order);
		return NULL;
	}
	return forgive(checkout, error_wrap(tell_of_commit(checkout, order, hash), "the history of %s", order));
}

static struct error *open_checkout(const struct args *args, struct commit_target target, struct arena *arena,
				   struct run_labels *labels, struct checkout *out)
{
	const char *folder = args_text(args, "repo");
	*out = (struct checkout){ .folder = folder ?: ".",
				  .is_named = folder,
				  .is_dry_run = args_flag(args, "dry-run"),
				  .target = target,
				  .arena = arena,
				  .labels = labels };
	return folder ? checkout_check(folder) : NULL;
}

struct error *checkout_link_labels(const struct args *args, struct commit_target target, struct arena *arena,
				   struct run_labels *labels)
{
	struct checkout checkout;
	TRY(open_checkout(args, target, arena, labels, &checkout));
	return link_commit(&checkout, (struct strings){ 0 }, false);
}

/* A bot does not know which fields hold the order in a suite of the team's own, so there it may be any. */
static struct error *list_reported_orders(const struct pending_run *pending, struct strings *out)
{
	const struct run *run = pending->report_child->report->run;
	SCOPED(suite) suite = NULL;
	if (pending->db)
		TRY(suite_load(pending->db, run->suite, &suite));
	const char *field;
	json_t *value;
	json_object_foreach(run->fields, field, value) {
		size_t index;
		bool may_be_order =
			suite ? text_find(field, suite->order_fields.items, suite->order_fields.count, &index)
			      : !text_equal(run->suite ?: DEFAULT_SUITE, DEFAULT_SUITE) ||
					text_equal(field, DEFAULT_ORDER_FIELD);
		if (may_be_order && json_is_string(value))
			vector_push(out, json_string_value(value));
		else if (may_be_order && json_is_number(value))
			vector_push(out, arena_printf(&pending->manifest->arena, "%.0f", json_number_value(value)));
	}
	return NULL;
}

struct error *checkout_link_run(const struct args *args, struct commit_target target, struct pending_run *pending)
{
	struct manifest *manifest = pending->manifest;
	struct checkout checkout;
	AUTO_VECTOR struct strings reported = { 0 };
	TRY(open_checkout(args, target, &manifest->arena, &manifest->labels, &checkout));
	if (!manifest->labels.order) {
		TRY(source_warn_if_failed(pending, pending_run_read(pending)));
		TRY(list_reported_orders(pending, &reported));
	}
	TRY(link_commit(&checkout, reported, true));
	if (pending->report_child)
		run_labels_apply(&manifest->labels, pending->report_child->report->run);
	return NULL;
}

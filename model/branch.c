#include "model/branch.h"

#include "base/text.h"
#include "model/order.h"

#define MERGED_PREFIX "merged/"

const char *branch_without_ref_prefix(const char *branch)
{
	return text_after(branch, "refs/heads/") ?: branch;
}

static struct error *check_name(const char *field, const char *name)
{
	AUTO_FREE char *shown = text_for_terminal(name);
	if (!*name || strlen(name) > LONGEST_BRANCH)
		return error_new(ERR_INPUT, "%s: must be 1 to %d bytes long", field, LONGEST_BRANCH);
	if (strchr(name, '~') || !text_equal(shown, name))
		return error_new(ERR_INPUT, "%s: must be text without ~ or control characters", field);
	return NULL;
}

struct error *branch_check(const char *field, const char *branch)
{
	if (!branch)
		return NULL;
	branch = branch_without_ref_prefix(branch);
	if (text_equal(branch, PATCH_BRANCH) || text_after(branch, PATCH_PREFIX))
		return error_new(ERR_INPUT, "%s: the name " PATCH_BRANCH " is kept for patch runs, which have a label",
				 field);
	return check_name(field, branch);
}

struct error *patch_label_check(const char *field, const char *label)
{
	return label ? check_name(field, label) : NULL;
}

const char *branch_in_suite(const struct suite *suite, const char *branch)
{
	if (!branch)
		return NULL;
	branch = branch_without_ref_prefix(branch);
	AUTO_FREE char *item = xasprintf(",%s,", branch);
	bool is_main = suite->main_branch ? text_equal(branch, suite->main_branch)
					  : strstr("," USUAL_MAIN_BRANCHES ",", item) && !strchr(branch, ',');
	return is_main ? NULL : branch;
}

const char *merged_branch(struct arena *arena, const char *merge, const char *into)
{
	return arena_printf(arena, MERGED_PREFIX "%.*s%s%s", SHORT_HASH_LENGTH, merge, into ? "/" : "", into ?: "");
}

/* What follows merged/HASH, or NULL for another name. */
static const char *after_merge(const char *branch)
{
	const char *hash = branch ? text_after(branch, MERGED_PREFIX) : NULL;
	if (!hash || strspn(hash, "0123456789abcdef") != SHORT_HASH_LENGTH)
		return NULL;
	const char *rest = hash + SHORT_HASH_LENGTH;
	return !*rest || *rest == '/' ? rest : NULL;
}

bool branch_is_merged(const char *branch)
{
	return after_merge(branch);
}

const char *branch_merged_into(const char *branch)
{
	return text_after(after_merge(branch) ?: "", "/");
}

void run_settle_patch(struct run *run)
{
	if (!run->patch.label)
		return;
	run->patch.revision = run->order;
	run->patch.branch = run->branch;
	run->order = arena_printf(&run->arena, PATCH_PREFIX "%s", run->patch.label);
	run->branch = PATCH_BRANCH;
}

void run_settle_branch(const struct suite *suite, struct run *run)
{
	if (text_equal(run->branch, PATCH_BRANCH))
		return;
	run->branch = branch_in_suite(suite, run->branch);
	run_settle_patch(run);
}

char *run_name(const char *machine, const char *branch, const char *order)
{
	return branch && !text_equal(branch, PATCH_BRANCH) ? xasprintf("%s@%s/%s", machine, branch, order)
							   : xasprintf("%s@%s", machine, order);
}

const char *series_label(struct arena *arena, const char *machine, const char *branch)
{
	return branch ? arena_printf(arena, "%s (%s)", machine, branch) : machine;
}

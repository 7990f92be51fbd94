#include "web-hooks/build_source.h"

#include "base/file.h"
#include "base/text.h"
#include "model/branch.h"
#include "web-hooks/build_properties.h"
#include "web-hooks/hook_body.h"
#include "web-hooks/refs.h"

/* NULL unless it is a string. */
static const char *property_text(const json_t *build, const char *name)
{
	return json_string_value(build_property(build, NAMES(name), NULL));
}

/* With several codebases, only one that they all name. */
static const char *branch_of_stamps(const json_t *stamps)
{
	const char *branch = json_get_text(json_array_get(stamps, 0), "branch");
	for (size_t i = 1; i < json_array_size(stamps); i++)
		if (!text_equal(branch, json_get_text(json_array_get(stamps, i), "branch")))
			return NULL;
	return branch && *branch ? branch : NULL;
}

/* The source stamp that `buildbot try` made has no patch if the diff was empty, but the reason still tells. */
static bool is_try_job(const json_t *build)
{
	const json_t *stamps = build_source_stamps(build);
	for (size_t i = 0; i < json_array_size(stamps); i++)
		if (json_is_object(json_object_get(json_array_get(stamps, i), "patch")))
			return true;
	return text_after(json_get_text(json_object_get(build, "buildset"), "reason") ?: "", "'try' job");
}

static const char *label_of_refs(const json_t *build, struct arena *arena)
{
	const json_t *stamps = build_source_stamps(build);
	const char *label = ref_read(arena, property_text(build, "perfledger_branch")).patch
				    ?: ref_read(arena, property_text(build, "branch")).patch;
	for (size_t i = 0; i < json_array_size(stamps) && !label; i++)
		label = ref_read(arena, json_get_text(json_array_get(stamps, i), "branch")).patch;
	return label;
}

/* The step Gerrit checks out what these properties name, whatever the branch. A merged change has them too. */
static const char *label_of_gerrit_change(const json_t *build, struct arena *arena)
{
	const char *forced = property_text(build, "gerrit_change");
	if (forced)
		return arena_printf(arena, "change-%.*s", (int)strcspn(forced, "/"), forced);
	bool is_merged = text_equal(property_text(build, "event.type"), "change-merged");
	return is_merged ? NULL : ref_read(arena, property_text(build, "event.patchSet.ref")).patch;
}

/* GitLab's hook gives a merge request the branch of its target, and does not pass on its number. */
static const char *label_of_merge_request(const json_t *build, struct arena *arena)
{
	const char *branch = property_text(build, "source_branch");
	const json_t *project = build_property(build, NAMES("source_project_id"), NULL);
	if (!branch || !project)
		return NULL;
	if (json_equal(project, build_property(build, NAMES("target_project_id"), NULL)))
		return arena_printf(arena, "mr-%s", branch);
	return arena_printf(arena, "mr-%" JSON_INTEGER_FORMAT "-%s", json_integer_value(project), branch);
}

/* The pollers of GitHub and Bitbucket give a pull request its author's own branch, which may well be called main. */
static const char *label_of_pull_request(const json_t *build, struct arena *arena)
{
	const char *url = property_text(build, "pullrequesturl");
	return url ? arena_printf(arena, "pr-%s", path_name(url)) : NULL;
}

/* NULL unless the build is of something that is under review. */
static const char *label_of_review(const json_t *build, struct arena *arena)
{
	return label_of_refs(build, arena)
		       ?: label_of_gerrit_change(build, arena)
		       ?: label_of_merge_request(build, arena) ?: label_of_pull_request(build, arena);
}

/* Nothing says which builds are pushes of one patch, but all builders of one request share this. */
static const char *label_of_request(const json_t *build, struct arena *arena)
{
	int64_t buildset = json_get_integer(json_object_get(build, "buildset"), "bsid");
	return buildset ? arena_printf(arena, "buildset-%" PRId64, buildset)
			: arena_printf(arena, "build-%" PRId64, json_get_integer(build, "buildid"));
}

/* A forced build's check box gives true or false. False turns no patch into an ordinary run. */
static struct error *read_given_label(const json_t *build, struct arena *arena, const char **label, bool *is_patch)
{
	const json_t *value = build_property(build, NAMES("perfledger_try"), NULL);
	*is_patch = value && !json_is_false(value);
	return json_is_boolean(value) ? NULL : build_property_name(build, NAMES("perfledger_try"), arena, label);
}

/* For a review, it is the branch that the patch is meant for. */
static struct error *read_ref(const json_t *build, bool is_review, struct arena *arena, struct ref_meaning *out)
{
	const char *ref = NULL;
	TRY(build_property_name(build, NAMES("perfledger_branch"), arena, &ref));
	if (is_review && (!ref || ref_read(arena, ref).patch))
		ref = property_text(build, "target_branch")
			      ?: property_text(build, "event.change.branch")
			      ?: property_text(build, "github.base.ref") ?: property_text(build, "basename");
	else if (!ref)
		ref = property_text(build, "branch") ?: branch_of_stamps(build_source_stamps(build));
	*out = ref_read(arena, arena_text(arena, ref));
	return NULL;
}

static struct error *read_order(const json_t *build, const char *tag, struct arena *arena, const char **order)
{
	TRY(build_property_name(build, NAMES("perfledger_order", "run_order", "llvm_project_revision", "order"), arena,
				order));
	/* With several codebases, got_revision is a map, and nothing says which of them is being measured. */
	*order = *order ?: tag ?: arena_text(arena, property_text(build, "got_revision"));
	if (!*order)
		TRY(build_property_name(build, NAMES("revision"), arena, order));
	const json_t *stamps = build_source_stamps(build);
	if (!*order && json_array_size(stamps) == 1)
		TRY(hook_read_name(json_object_get(json_array_get(stamps, 0), "revision"), "revision", arena, order));
	return NULL;
}

/* Many projects test patches by pushing them to the branch try, or to one under try/. */
static void take_try_branch(struct run_labels *labels, bool *is_patch)
{
	const char *branch = labels->branch ? text_after(labels->branch, "refs/heads/") ?: labels->branch : "";
	const char *label = text_after(branch, PATCH_PREFIX);
	if (!label && !text_equal(branch, PATCH_BRANCH))
		return;
	*is_patch = true;
	labels->try_label = labels->try_label ?: label;
	labels->branch = NULL;
}

struct error *build_source_read(const json_t *build, struct arena *arena, struct run_labels *labels)
{
	const char *review = label_of_review(build, arena);
	struct ref_meaning ref;
	bool is_patch;
	TRY(read_given_label(build, arena, &labels->try_label, &is_patch));
	TRY(read_ref(build, review, arena, &ref));
	TRY(read_order(build, ref.tag, arena, &labels->order));
	labels->branch = ref.branch;
	labels->try_label = labels->try_label ?: review;
	take_try_branch(labels, &is_patch);
	if (is_try_job(build)) {
		/* The diff is applied to a checkout of its base, so that is the revision which the build reports. */
		is_patch = true;
		labels->fork = labels->order;
	}
	if (is_patch && !labels->try_label)
		labels->try_label = label_of_request(build, arena);
	if (labels->try_label)
		return build_property_name(build, NAMES("perfledger_against"), arena, &labels->against);
	if (!labels->order)
		return error_new(ERR_INPUT, "properties: the build has no single revision; set perfledger_order");
	return error_wrap(hook_read_time(build_property(build, NAMES("perfledger_commit_time"), NULL),
					 "perfledger_commit_time", &labels->commit_time),
			  "properties");
}

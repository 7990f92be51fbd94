#include "bot/bisect/worktrees.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "bot/git.h"

struct worktree {
	const struct worktrees *all;
	struct arena *arena;
	/* The notebook has its commit under the key: null while a build may be half done, and empty after a failed one.
	 */
	const char *key, *folder;
};

static struct worktree worktree_at(const struct worktrees *trees, size_t index, struct arena *arena)
{
	/* The paths are of one length, since that can move a program's stack and change its speed. */
	const char *key = arena_printf(arena, "tree%zu", index);
	return (struct worktree){ .all = trees,
				  .arena = arena,
				  .key = key,
				  .folder = arena_printf(arena, "%s/%s", trees->notebook->folder, key) };
}

static const char *working_folder(const struct worktree *tree)
{
	char *folder = arena_printf(tree->arena, "%s/%s", tree->folder, tree->all->subfolder);
	folder[strlen(folder) - 1] = '\0';
	return folder;
}

static const char *commit_in(const struct worktree *tree)
{
	return json_string_value(notebook_get(tree->all->notebook, tree->key));
}

/* *failure is set if git fails. Without it, that is an error. */
static struct error *run_git(const struct worktree *tree, struct strings words, const char **failure)
{
	const struct strings quiet = WORDS("git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=");
	const struct program git = { .name = "git",
				     .words = words_joined(tree->arena, quiet, words),
				     .folder = tree->folder };
	struct execution execution;
	TRY(runner_run_tool(tree->all->runner, &git, &execution));
	if (failure)
		*failure = arena_text(tree->arena, execution.failure);
	return execution.failure && !failure ? error_new(ERR_INPUT, "git %s %s", words.items[0], execution.failure)
					     : NULL;
}

/*
 * A clone of a shallow repository copies only what its branches reach, so the objects are borrowed by hand. A partial
 * clone's missing files, LFS and submodules with relative URLs all need the repository's own remotes.
 */
static struct error *create(const struct worktree *tree)
{
	const char *repository = tree->all->repository;
	AUTO_VECTOR struct strings remotes = { 0 };
	TRY(folder_remove(tree->folder) ?: folder_create(tree->folder, 0777));
	TRY(run_git(tree,
		    WORDS("clone", "--quiet", "--shared", "--no-checkout", "--origin", "bisected", repository, "."),
		    NULL));
	TRY(file_replace(arena_printf(tree->arena, "%s/.git/objects/info/alternates", tree->folder),
			 bytes_of_text(arena_printf(tree->arena, "%s/objects\n", repository))));
	TRY(git_settings(repository, "^remote\\..*\\.(url|promisor|partialclonefilter)$", tree->arena, &remotes));
	for (size_t i = 0; i + 1 < remotes.count; i += 2)
		TRY(run_git(tree, WORDS("config", "--", remotes.items[i], remotes.items[i + 1]), NULL));
	return NULL;
}

/* The repository of a submodule in the user's checkout, or NULL. An earlier commit may have had it at another path. */
static const char *users_copy(const struct worktree *tree, const char *name, const char *path)
{
	const char *folder = arena_printf(tree->arena, "%s/%s", tree->all->checkout, path), *copy = NULL, *unused;
	if (access(arena_printf(tree->arena, "%s/.git", folder), F_OK) == 0)
		error_free(git_locate(folder, tree->arena, &copy, &unused));
	copy = copy ?: arena_printf(tree->arena, "%s/modules/%s", tree->all->repository, name);
	return file_is_folder(copy) ? copy : NULL;
}

/* Those that the user has checked out, from the user's own copies. *left_out becomes any other's path. */
static struct error *update_submodules(const struct worktree *tree, const char **left_out, const char **failure)
{
	AUTO_VECTOR struct strings paths = { 0 };
	TRY(git_submodule_paths(tree->folder, tree->arena, &paths));
	for (size_t i = 0; i + 1 < paths.count && !*failure; i += 2) {
		const char *name = paths.items[i], *path = paths.items[i + 1];
		const char *copy = users_copy(tree, name, path);
		*left_out = copy ? *left_out : path;
		if (!copy)
			continue;
		TRY(run_git(tree, WORDS("config", "--", arena_printf(tree->arena, "submodule.%s.url", name), copy),
			    NULL));
		TRY(run_git(tree,
			    WORDS("-c", "protocol.file.allow=always", "submodule", "--quiet", "update", "--init",
				  "--force", "--", path),
			    failure));
		if (!*failure)
			TRY(run_git(
				tree,
				WORDS("-C", path, "submodule", "--quiet", "update", "--init", "--force", "--recursive"),
				failure));
	}
	return NULL;
}

static struct error *build_in(const struct worktree *tree, const char *commit, bool from_nothing,
			      struct built_commit *out)
{
	const struct worktrees *all = tree->all;
	const char *folder = working_folder(tree), *failure = NULL;
	TRY(run_git(tree, WORDS("checkout", "--quiet", "--force", "--detach", commit), NULL));
	if (from_nothing)
		TRY(run_git(tree, WORDS("clean", "-qffdx"), NULL)
			    ?: run_git(tree,
				       WORDS("submodule", "--quiet", "foreach", "--recursive", "git clean -qffdx"),
				       &failure));
	const char *left_out = NULL;
	TRY(update_submodules(tree, &left_out, &failure));
	struct execution execution = { .failure = failure };
	if (!failure)
		TRY(runner_run_tool(all->runner,
				    &(struct program){ .name = "the build",
						       .words = words_for_shell(tree->arena, all->build),
						       .folder = folder },
				    &execution));
	if (execution.failure && left_out)
		execution.failure =
			arena_printf(tree->arena, "%s (the submodule %s is left out, since the checkout lacks it)",
				     execution.failure, left_out);
	*out = execution.failure ? (struct built_commit){ .failure = arena_text(tree->arena, execution.failure) }
				 : (struct built_commit){ .folder = folder };
	return NULL;
}

/* The higher, the sooner it is given up. A tree that exists saves a clone, and with --incremental most of a build. */
static size_t dispensability(const struct worktree *tree, struct strings wanted)
{
	for (size_t i = 0; i < wanted.count; i++)
		if (text_equal(wanted.items[i], commit_in(tree)))
			return i;
	return wanted.count + !!commit_in(tree);
}

struct error *worktrees_build(const struct worktrees *trees, const char *commit, struct strings wanted,
			      struct arena *arena, struct built_commit *out)
{
	struct worktree tree = worktree_at(trees, 0, arena);
	for (size_t i = 0; i < WORKTREES; i++) {
		struct worktree other = worktree_at(trees, i, arena);
		if (text_equal(commit_in(&other), commit) && file_is_folder(other.folder)) {
			*out = (struct built_commit){ .folder = working_folder(&other) };
			return NULL;
		}
		if (dispensability(&other, wanted) > dispensability(&tree, wanted))
			tree = other;
	}
	bool is_new = !commit_in(&tree) || !file_is_folder(tree.folder);
	bool keeps_files = !is_new && trees->is_incremental;
	log_progress("building %.10s", commit);
	TRY(notebook_put(trees->notebook, tree.key, json_null()));
	if (is_new)
		TRY(create(&tree));
	TRY(build_in(&tree, commit, !is_new && !keeps_files, out));
	if (out->failure && keeps_files)
		TRY(build_in(&tree, commit, true, out));
	return notebook_put(trees->notebook, tree.key, json_text(out->failure ? "" : commit));
}

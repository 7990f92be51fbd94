#include "bot/git.h"

#include "base/text.h"
#include "bot/git_process.h"

#define NO_INPUT ((struct strings){ 0 })

static struct error *skip_to_end(struct git_process *git)
{
	char *line;
	do
		TRY(git_read_line(git, &line));
	while (line);
	return NULL;
}

struct error *git_check(const char *folder)
{
	SCOPED(git_process) git = NULL;
	TRY(git_start(folder, (const char *[]){ "rev-parse", "--git-dir", NULL }, NO_INPUT, &git));
	return skip_to_end(git);
}

/* Revisions go in on standard input, where none can pass for an option. */
struct error *git_resolve(const char *folder, struct strings revisions, struct arena *arena, const char **out)
{
	AUTO_ARENA scratch = { 0 };
	AUTO_VECTOR struct strings lines = { 0 };
	vector_for_each(revision, &revisions)
		vector_push(&lines, strpbrk(*revision, "\r\n") ? "" : arena_printf(&scratch, "%s^{commit}", *revision));
	SCOPED(git_process) git = NULL;
	TRY(git_start(folder, (const char *[]){ "cat-file", "--batch-check=%(objectname)", NULL }, lines, &git));
	for (size_t i = 0; i < revisions.count; i++) {
		char *line;
		TRY(git_read_line(git, &line));
		out[i] = line && commit_hash_is_whole(line) ? arena_text(arena, line) : NULL;
	}
	return skip_to_end(git);
}

struct error *git_merge_base(const char *folder, const char *a, const char *b, struct arena *arena, const char **out)
{
	SCOPED(git_process) git = NULL;
	char *line;
	TRY(git_start(folder, (const char *[]){ "merge-base", a, b, NULL }, NO_INPUT, &git));
	TRY(git_read_line(git, &line));
	if (!line || !commit_hash_is_whole(line))
		return error_new(ERR_INPUT, "git gave no merge base");
	*out = arena_text(arena, line);
	return NULL;
}

/* Whether git's first line is there and starts so. Git is not waited for. */
static struct error *prints(const char *folder, const char *const *words, const char *start, bool *out)
{
	SCOPED(git_process) git = NULL;
	char *line;
	TRY(git_start(folder, words, NO_INPUT, &git));
	TRY(git_read_line(git, &line));
	*out = line && text_after(line, start);
	return NULL;
}

struct error *git_has_changes(const char *folder, bool *out)
{
	/* `git diff` would refresh the index, and a file monitor would start a daemon that writes to the repository. */
	static const char *const status[] = { "--no-optional-locks",
					      "-c",
					      "core.fsmonitor=",
					      "status",
					      "--porcelain",
					      "--untracked-files=no",
					      "--ignore-submodules=untracked",
					      "--no-renames",
					      NULL };
	TRY(prints(folder, (const char *[]){ "rev-parse", "--is-inside-work-tree", NULL }, "true", out));
	return *out ? prints(folder, status, "", out) : NULL;
}

struct git_log {
	const char *folder;
	struct git_process *git;
	struct strings parents; /* Of the commit that is being read. */
};

struct error *git_log_open(const char *folder, struct strings hashes, struct git_log **out)
{
	/* Unlike `git log`, this heeds none of the user's settings for how commits are shown. */
	static const char *const words[] = { "rev-list", "--encoding=UTF-8", "--format=%H|%ct|%P|%s", "--stdin", NULL };
	SCOPED(git_log) log = NEW(struct git_log);
	log->folder = folder;
	TRY(git_start(folder, words, hashes, &log->git));
	*out = TAKE(log);
	return NULL;
}

static void add_parent(struct git_log *log, struct arena *arena, const char *hash)
{
	if (hash && commit_hash_is_whole(hash) && log->parents.count < MOST_PARENTS)
		vector_push(&log->parents, arena_text(arena, hash));
}

/* Git shows a commit at the edge of a shallow clone without parents, but the object still names them. */
static struct error *read_true_parents(struct git_log *log, struct arena *arena, const char *hash)
{
	SCOPED(git_process) git = NULL;
	TRY(git_start(log->folder, (const char *[]){ "cat-file", "commit", hash, NULL }, NO_INPUT, &git));
	for (;;) {
		char *line;
		TRY(git_read_line(git, &line));
		if (!line || !*line)
			return NULL;
		add_parent(log, arena, text_after(line, "parent "));
	}
}

struct error *git_log_next(struct git_log *log, struct arena *arena, struct commit *out)
{
	char *line;
	do
		TRY(git_read_line(log->git, &line));
	while (line && text_after(line, "commit "));
	*out = (struct commit){ 0 };
	if (!line)
		return NULL;
	char *hash = strsep(&line, "|"), *time = strsep(&line, "|"), *parents = strsep(&line, "|");
	if (!line || !commit_hash_is_whole(hash))
		return error_new(ERR_INPUT, "git printed '%.100s' in place of a commit", hash);
	log->parents.count = 0;
	while (parents)
		add_parent(log, arena, strsep(&parents, " "));
	if (!log->parents.count)
		TRY(read_true_parents(log, arena, hash));
	size_t count = log->parents.count;
	*out = (struct commit){
		.hash = arena_text(arena, hash),
		.subject = commit_cut_subject(arena, line),
		.time = commit_time_or_none(strtod(time, NULL)),
		.parents = count ? arena_copy(arena, log->parents.items, count * sizeof *log->parents.items) : NULL,
		.parent_count = count,
	};
	return NULL;
}

void git_log_close(struct git_log *log)
{
	if (!log)
		return;
	git_process_free(log->git);
	vector_clear(&log->parents);
	free(log);
}

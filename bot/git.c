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

struct error *git_locate(const char *folder, struct arena *arena, const char **repository, const char **subfolder)
{
	SCOPED(git_process) git = NULL;
	char *line;
	TRY(git_start(folder, (const char *[]){ "rev-parse", "--git-common-dir", "--show-prefix", NULL }, NO_INPUT,
		      &git));
	TRY(git_read_line(git, &line));
	AUTO_FREE char *real =
		line ? realpath(*line == '/' ? line : arena_printf(arena, "%s/%s", folder, line), NULL) : NULL;
	if (!real)
		return error_errno("finding the repository of %s", folder);
	TRY(git_read_line(git, &line));
	*repository = arena_text(arena, real);
	*subfolder = arena_text(arena, line ?: "");
	return NULL;
}

/* With --null, an entry is NAME, a line end, VALUE and a zero byte. Git fails if none matches. */
static struct error *read_settings(const char *folder, const char *const *words, struct arena *arena,
				   struct strings *out)
{
	SCOPED(git_process) git = NULL;
	TRY(git_start(folder, words, NO_INPUT, &git));
	for (char *entry;;) {
		SCOPED(error) none = git_read_until(git, '\0', &entry);
		if (none || !entry)
			return NULL;
		vector_push(out, arena_text(arena, strsep(&entry, "\n")));
		vector_push(out, arena_text(arena, entry ?: "true"));
	}
}

struct error *git_settings(const char *folder, const char *pattern, struct arena *arena, struct strings *out)
{
	return read_settings(folder, (const char *[]){ "config", "--null", "--get-regexp", pattern, NULL }, arena, out);
}

struct error *git_submodule_paths(const char *folder, struct arena *arena, struct strings *out)
{
	static const char *const words[] = {
		"config", "--null", "--file=.gitmodules", "--get-regexp", "^submodule\\..+\\.path$", NULL
	};
	size_t first = out->count;
	TRY(read_settings(folder, words, arena, out));
	for (size_t i = first; i < out->count; i += 2) {
		const char *name = out->items[i] + strlen("submodule.");
		out->items[i] = arena_text_n(arena, name, strlen(name) - strlen(".path"));
	}
	return NULL;
}

struct git_log {
	const char *folder;
	struct git_process *git;
	struct strings parents; /* Of the commit that is being read. */
};

/* `option` may be NULL. */
static struct error *open_log(const char *folder, struct strings hashes, const char *option, struct git_log **out)
{
	/* Unlike `git log`, this heeds none of the user's settings for how commits are shown. */
	const char *const words[] = {
		"rev-list", "--encoding=UTF-8", "--format=%H|%ct|%P|%s", "--stdin", option, NULL
	};
	SCOPED(git_log) log = NEW(struct git_log);
	log->folder = folder;
	TRY(git_start(folder, words, hashes, &log->git));
	*out = TAKE(log);
	return NULL;
}

struct error *git_log_open(const char *folder, struct strings hashes, struct git_log **out)
{
	return open_log(folder, hashes, NULL, out);
}

struct error *git_log_open_between(const char *folder, const char *from, const char *to, struct git_log **out)
{
	AUTO_FREE char *range = xasprintf("%s..%s", from, to);
	return open_log(folder, (struct strings){ (const char *[]){ range }, 1 }, "--ancestry-path", out);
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

#include "bot/bisect/line.h"

#include "base/names.h"
#include "base/text.h"
#include "bot/git.h"

struct error *commit_line_read(const char *repository, const char *good, const char *bad, struct arena *arena,
			       struct commits *out)
{
	SCOPED(git_log) log = NULL;
	AUTO_NAMES hashes = { 0 };
	AUTO_VECTOR struct commits between = { 0 };
	AUTO_VECTOR struct commits line = { 0 };
	TRY(git_log_open_between(repository, good, bad, &log));
	for (struct commit commit;;) {
		TRY(git_log_next(log, arena, &commit));
		if (!commit.hash)
			break;
		names_add(&hashes, commit.hash);
		vector_push(&between, commit);
	}
	size_t index;
	for (const char *hash = bad; !text_equal(hash, good);) {
		if (!names_find(&hashes, hash, &index))
			return error_new(ERR_INPUT, "git gave no line of commits from %s to %s", good, bad);
		assert(between.items);
		const struct commit *commit = &between.items[index];
		vector_push(&line, *commit);
		hash = "";
		for (size_t i = commit->parent_count; i-- > 0;)
			if (text_equal(commit->parents[i], good) || names_find(&hashes, commit->parents[i], NULL))
				hash = commit->parents[i];
	}
	vector_push(out, { .hash = good });
	for (size_t i = line.count; i-- > 0;)
		vector_push(out, line.items[i]);
	return NULL;
}

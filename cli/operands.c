#include "cli/operands.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/profile_print.h"
#include "cli/stored.h"

void profile_pair_clear(struct profile_pair *pair)
{
	profile_free(TAKE(pair->side[BEFORE]));
	profile_free(TAKE(pair->side[AFTER]));
}

/* A folder that merely has a run's name, as a night's folder may, does not hide the run. */
static bool names_a_run(const char *word)
{
	int64_t id;
	bool is_file = access(word, F_OK) == 0 && (!file_is_folder(word) || is_recording(word));
	return !is_file && (text_to_i64(word, &id) || strchr(word, '@'));
}

bool operands_are_runs(const struct args *args)
{
	vector_for_each(word, &args->operands)
		if (!names_a_run(*word))
			return false;
	return true;
}

static struct error *load_recording(const struct args *args, enum side side, const char *path,
				    struct resolve_options detail, struct profile **out)
{
	SCOPED(resolving) resolving = NULL;
	TRY(resolving_open(args, side == BEFORE ? "before-symfs" : "after-symfs", &resolving));
	struct resolve_options *options = &resolving->options;
	options->hits = detail.hits;
	options->code = detail.code;
	options->stacks = detail.stacks;
	options->branches = detail.branches;
	if (!args_text(args, "threshold"))
		options->threshold = detail.threshold;
	return resolving_run(resolving, path, out);
}

struct error *operands_load(struct args *args, struct resolve_options detail, struct profile_pair *out)
{
	enum side side = args->operands.count == 2 ? BEFORE : AFTER;
	vector_for_each(word, &args->operands) {
		if (names_a_run(*word))
			TRY(stored_profile_load(args, *word, &out->side[side]));
		else
			TRY(load_recording(args, side, *word, detail, &out->side[side]));
		profile_log_warnings(out->side[side++], *word);
	}
	return NULL;
}

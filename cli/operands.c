#include "cli/operands.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/print/profile.h"
#include "cli/stored.h"
#include "model/functions/name_query.h"

void profile_pair_clear(struct profile_pair *pair)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		profile_free(TAKE(pair->side[side]));
		resolving_free(TAKE(pair->resolving[side]));
		vector_clear(&pair->modules[side]);
	}
}

/* An existing file is a recording. A folder that is named like a run and is no recording is ignored. */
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
				    struct resolve_options detail, struct profile_pair *out)
{
	TRY(resolving_open(args, side == BEFORE ? "before-symfs" : "after-symfs", &out->resolving[side]));
	struct resolving *resolving = out->resolving[side];
	detail.modules = &out->modules[side];
	detail.finder = resolving->options.finder;
	detail.cache = resolving->options.cache;
	detail.xray_binary = resolving->options.xray_binary;
	if (args_text(args, "threshold"))
		detail.threshold = resolving->options.threshold;
	resolving->options = detail;
	return resolving_run(resolving, path, &out->side[side]);
}

static struct error *operand_load(struct args *args, enum side side, struct resolve_options detail,
				  struct profile_pair *out)
{
	if (side == BEFORE && args->operands.count < 2)
		return NULL;
	const char *word = args->operands.items[side == BEFORE ? 0 : args->operands.count - 1];
	bool is_stored = names_a_run(word);
	TRY(is_stored ? stored_profile_load(args, word, detail.stacks ? PROFILE_ALL : PROFILE_CODE, &out->side[side])
		      : load_recording(args, side, word, detail, out));
	out->side[side]->is_stored = is_stored;
	profile_log_warnings(out->side[side], word);
	return NULL;
}

struct error *operands_load(struct args *args, struct resolve_options detail, struct profile_pair *out)
{
	TRY(operand_load(args, BEFORE, detail, out));
	return operand_load(args, AFTER, detail, out);
}

void operand_add_code(struct profile_pair *pair, enum side side, size_t symbol)
{
	resolve_add_code(&pair->modules[side], pair->side[side], symbol);
}

void operands_add_fingerprints(struct profile_pair *pair, const char *name)
{
	AUTO_NAME_QUERY query = name_query_of(name);
	for (enum side side = BEFORE; side < SIDES; side++)
		for (size_t i = 0; i < pair->modules[side].count; i++)
			if (name_query_fit(&query, &pair->side[side]->symbols.items[i]) != NAME_OTHER)
				resolve_add_fingerprint(&pair->modules[side], pair->side[side], i);
}

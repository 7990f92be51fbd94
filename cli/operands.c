#include "cli/operands.h"

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/print/profile.h"
#include "cli/stored.h"
#include "model/functions/name_query.h"
#include "model/identity.h"

void profile_pair_clear(struct profile_pair *pair)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		profile_free(TAKE(pair->side[side]));
		resolving_free(TAKE(pair->resolving[side]));
		vector_clear(&pair->modules[side]);
		vector_clear(&pair->binary_modules[side]);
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
	detail.binary_modules = &out->binary_modules[side];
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

/* The identities of the binaries that have a build which the other side lacks. */
static void find_rebuilt(const struct profile_pair *pair, enum side side, struct names *rebuilt)
{
	AUTO_NAMES other_builds = { 0 };
	vector_for_each(binary, &pair->side[!side]->binaries)
		if (binary->build_id)
			names_add(&other_builds, binary->build_id);
	vector_for_each(binary, &pair->side[side]->binaries) {
		size_t number;
		AUTO_BUFFER identity = { 0 };
		binary_identity(binary->path, &identity);
		if (!binary->build_id || !names_find(&other_builds, binary->build_id, &number))
			names_add(rebuilt, buffer_text(&identity));
	}
}

/* Where two recordings ran one build, its id stands for its content, which may be hundreds of megabytes. */
static void add_checksums(struct profile_pair *pair)
{
	bool are_recordings = pair->resolving[BEFORE] && pair->resolving[AFTER];
	AUTO_NAMES rebuilt = { 0 };
	for (enum side side = BEFORE; are_recordings && side < SIDES; side++)
		find_rebuilt(pair, side, &rebuilt);
	for (enum side side = BEFORE; side < SIDES; side++) {
		for (size_t i = 0, number; i < pair->binary_modules[side].count; i++) {
			AUTO_BUFFER identity = { 0 };
			binary_identity(pair->side[side]->binaries.items[i].path, &identity);
			resolve_add_checksum(&pair->binary_modules[side], pair->side[side], i,
					     are_recordings && !names_find(&rebuilt, buffer_text(&identity), &number));
		}
	}
}

struct error *operands_load(struct args *args, struct resolve_options detail, struct profile_pair *out)
{
	TRY(operand_load(args, BEFORE, detail, out));
	TRY(operand_load(args, AFTER, detail, out));
	if (detail.checksums)
		add_checksums(out);
	return NULL;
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

#include "bot/new_commits.h"

#include "base/log.h"
#include "base/names.h"
#include "bot/git.h"

/* A night's commits take one round, and a whole history few. */
enum { FIRST_ROUND = 256, ROUND_GROWTH = 8 };

enum hash_state {
	HASH_UNKNOWN,
	HASH_WANTED, /* Unknown, a tip or the parent of a new commit, and not read yet. */
	HASH_READ,   /* Unknown, and among the new commits. */
	HASH_KNOWN,
	HASH_BASE, /* Known, and a tip or the parent of a new commit. */
};

struct search {
	struct commit_asker asker;
	struct names hashes; /* Numbered like `states`. */
	VECTOR(uint8_t) states;
	size_t asked, wanted; /* How many hashes have been asked about, and how many are HASH_WANTED. */
	struct strings bases;
	struct commits found;
};

static void search_clear(struct search *search)
{
	names_clear(&search->hashes);
	vector_clear(&search->states);
	vector_clear(&search->bases);
	vector_clear(&search->found);
}

#define AUTO_SEARCH __attribute__((cleanup(search_clear))) struct search

/* The pointer holds until the next hash is added. */
static uint8_t *state_of(struct search *search, const char *hash)
{
	size_t number = names_add(&search->hashes, hash);
	if (number == search->states.count)
		vector_push(&search->states, HASH_UNKNOWN);
	assert(number < search->states.count);
	return &search->states.items[number];
}

static struct error *ask_about_the_rest(struct search *search)
{
	while (search->asked < search->hashes.list.count) {
		AUTO_ARENA arena = { 0 };
		AUTO_VECTOR struct strings known = { 0 };
		struct strings hashes = { search->hashes.list.items + search->asked,
					  MIN(search->hashes.list.count - search->asked, (size_t)COMMIT_BATCH) };
		TRY(search->asker.filter_known(search->asker.context, hashes, &arena, &known));
		search->asked += hashes.count;
		vector_for_each(hash, &known)
			if (names_find(&search->hashes, *hash, NULL))
				*state_of(search, *hash) = HASH_KNOWN;
	}
	return NULL;
}

/* `hash` must outlive the search. */
static void want(struct search *search, const char *hash)
{
	uint8_t *state = state_of(search, hash);
	if (*state == HASH_KNOWN) {
		*state = HASH_BASE;
		vector_push(&search->bases, hash);
	} else if (*state == HASH_UNKNOWN) {
		*state = HASH_WANTED;
		search->wanted++;
	}
}

static void keep_if_new(struct search *search, const struct commit *commit)
{
	uint8_t *state = state_of(search, commit->hash);
	if (*state != HASH_UNKNOWN && *state != HASH_WANTED)
		return;
	search->wanted -= *state == HASH_WANTED;
	*state = HASH_READ;
	vector_push(&search->found, *commit);
	for (size_t i = 0; i < commit->parent_count; i++)
		want(search, commit->parents[i]);
}

static struct error *read_round(struct search *search, struct git_log *log, size_t size, struct arena *arena,
				bool *has_ended)
{
	AUTO_VECTOR struct commits round = { 0 };
	while (round.count < size && !*has_ended) {
		struct commit commit;
		TRY(git_log_next(log, arena, &commit));
		*has_ended = !commit.hash;
		if (*has_ended)
			break;
		vector_push(&round, commit);
		state_of(search, commit.hash);
		for (size_t i = 0; i < commit.parent_count; i++)
			state_of(search, commit.parents[i]);
	}
	TRY(ask_about_the_rest(search));
	vector_for_each(commit, &round)
		keep_if_new(search, commit);
	return NULL;
}

/* Reads until every new commit's parents are known or read, or until `most` are new. */
static struct error *walk(struct search *search, const char *folder, struct strings tips, size_t most,
			  struct arena *arena)
{
	vector_for_each(tip, &tips)
		state_of(search, *tip);
	TRY(ask_about_the_rest(search));
	vector_for_each(tip, &tips)
		want(search, *tip);
	if (!search->wanted)
		return NULL;
	SCOPED(git_log) log = NULL;
	TRY(git_log_open(folder, tips, &log));
	bool has_ended = false;
	for (size_t size = FIRST_ROUND; search->wanted && !has_ended && search->found.count < most;
	     size = MIN(size * ROUND_GROWTH, (size_t)COMMIT_BATCH - FIRST_ROUND)) {
		TRY(read_round(search, log, size, arena, &has_ended));
		log_progress("reading the history: %zu new commits", search->found.count);
	}
	return NULL;
}

struct error *new_commits_find(const char *folder, struct strings tips, struct commit_asker asker, struct arena *arena,
			       struct commits *out)
{
	AUTO_SEARCH search = { .asker = asker };
	TRY(walk(&search, folder, tips, SIZE_MAX, arena));
	names_clear(&search.hashes);
	TRY(commits_sort(&search.found, tips));
	*out = search.found;
	search.found = (struct commits){ 0 };
	return NULL;
}

struct error *new_commits_find_base(const char *folder, const char *tip, struct commit_asker asker, struct arena *arena,
				    const char **out)
{
	AUTO_SEARCH search = { .asker = asker };
	AUTO_VECTOR struct strings sorted = { 0 };
	TRY(walk(&search, folder, (struct strings){ &tip, 1 }, COMMIT_BATCH, arena));
	search.bases.count = MIN(search.bases.count, (size_t)COMMIT_BATCH);
	if (search.bases.count)
		TRY(asker.filter_known(asker.context, search.bases, arena, &sorted));
	*out = sorted.count ? sorted.items[sorted.count - 1] : NULL;
	return NULL;
}

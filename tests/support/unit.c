#include "tests/support/unit.h"

void assert_fails_at(struct error *err, enum error_kind kind, const char *words, const char *file, int line)
{
	if (!error_is(err, kind) || !strstr(error_text(err), words))
		fail_msg("%s:%d: want an error of kind %d with \"%s\", got kind %d: %s", file, line, kind, words,
			 err ? (int)error_kind(err) : -1, err ? error_text(err) : "no error");
	error_free(err);
}

/* SplitMix64. */
uint64_t random_next(struct random *random)
{
	uint64_t mixed = random->state += 0x9e3779b97f4a7c15ULL;
	mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebULL;
	return mixed ^ (mixed >> 31);
}

uint64_t random_below(struct random *random, uint64_t limit)
{
	return random_next(random) % limit;
}

double random_unit(struct random *random)
{
	return (double)(random_next(random) >> 11) / (double)(1ULL << 53);
}

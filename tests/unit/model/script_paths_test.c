#include "model/functions/script_paths.h"
#include "tests/support/unit.h"

enum { MOST_SCRIPTS = 12 };

static const char *random_path(struct random *random, struct arena *arena)
{
	const char *path = random_below(random, 2) ? "index.js" : "util.js";
	for (uint64_t depth = random_below(random, 4); depth > 0; depth--)
		path = arena_printf(arena, "%c/%s", (char)('a' + random_below(random, 3)), path);
	return path;
}

TEST(each_script_of_a_moved_checkout_pairs_with_itself_alone)
{
	static const char *const checkouts[] = { "/ci/1", "/ci/2", "/ci/1/new", "file:///ci/1" };
	struct random random = { 5 };
	for (int round = 0; round < 2000; round++) {
		AUTO_NAMES scripts = { 0 };
		for (int i = 0; i < MOST_SCRIPTS; i++)
			names_add(&scripts, random_path(&random, &scripts.arena));
		AUTO_SCRIPT_PATHS all = { 0 };
		size_t paths[SIDES][MOST_SCRIPTS] = { 0 };
		for (enum side side = BEFORE; side < SIDES; side++) {
			const char *checkout = checkouts[random_below(&random, COUNT_OF(checkouts))];
			for (size_t i = 0; i < scripts.list.count; i++)
				paths[side][i] = script_paths_add(
					&all, side,
					arena_printf(&scripts.arena, "%s/%s", checkout, scripts.list.items[i]));
		}
		script_paths_pair(&all);
		const struct script_path *list = vector_items(&all.list);
		for (size_t i = 0; i < scripts.list.count; i++)
			for (size_t j = 0; j < scripts.list.count; j++)
				if ((list[paths[BEFORE][i]].script == list[paths[AFTER][j]].script) != (i == j))
					fail_msg("round %d: %s and %s", round, scripts.list.items[i],
						 scripts.list.items[j]);
	}
}

RUN_TESTS(cmocka_unit_test(each_script_of_a_moved_checkout_pairs_with_itself_alone))

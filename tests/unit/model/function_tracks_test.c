#include "model/functions/function_tracks.h"

#include "base/text.h"
#include "model/pairing.h"
#include "tests/support/unit.h"

enum { MOST_PROFILES = 6, MOST_SYMBOLS = 8 };

static void add_symbol(struct profile *profile, const char *path, const char *name)
{
	uint32_t binary = 0;
	while (binary < profile->binaries.count && !text_equal(profile->binaries.items[binary].path, path))
		binary++;
	if (binary == profile->binaries.count)
		vector_push(&profile->binaries, { .path = path, .costs = profile_new_costs(profile) });
	vector_push(&profile->symbols, { .binary = binary, .name = name, .costs = profile_new_costs(profile) });
}

static struct profile *empty_profile(void)
{
	struct profile *profile = profile_new("test", ORIGIN_PERF);
	vector_push(&profile->events, { .name = "cycles" });
	return profile;
}

/* From words such as "/bin/app:main". */
static struct profile *profile_of(const char *text)
{
	struct profile *profile = empty_profile();
	for (char *rest = arena_text(&profile->arena, text); rest;) {
		char *name = strsep(&rest, " "), *path = strsep(&name, ":");
		add_symbol(profile, path, name);
	}
	return profile;
}

TEST(tracks_follow_functions)
{
	static const struct {
		const char *name, *profiles[MOST_PROFILES];
		const char *want; /* Each symbol's track, profile by profile. */
	} cases[] = {
		{ "namesakes", { "app:f libz.so:f", "libz.so:f app:f" }, "01 10" },
		{ "dated folders", { "/0301/app:f /0301/libz.so:f", "/0302/libz.so:f /0302/app:f" }, "01 10" },
		{ "library versions", { "app:f libz.so.1:f", "libz.so.2.0:f app:f" }, "01 10" },
		{ "clones", { "app:f app:f.cold", "app:f.isra.0 app:g" }, "00 01" },
		{ "renamed program", { "old:f libz.so:f", "libz.so:f new:f", "newer:f libz.so:f" }, "01 10 01" },
		{ "renamed while absent", { "old:f", "old:g", "new:g", "new:f" }, "0 1 1 0" },
		{ "from LNT", { ":f", "app:f" }, "0 0" },
		{ "moved to a known binary", { "app:f libz.so:g", "app:h libz.so:f" }, "01 23" },
		{ "new library beside it", { "app:f", "libz.so:f app:f" }, "0 10" },
		{ "old name comes back", { "old:f", "new:f", "old:f new:f" }, "0 0 10" },
		{ "two renamed at once", { "app-1:f tool-1:f", "tool-2:f app-2:f" }, "01 10" },
		{ "one file name", { "/1/gcc/app:f /1/icc/app:f", "/2/icc/app:f /2/gcc/app:f" }, "01 10" },
		{ "a second build joins", { "/gcc/app:f", "/icc/app:f /gcc/app:f", "/icc/app:f" }, "0 10 1" },
		{ "random folders", { "/tmp/qx/app:f /tmp/zk/app:f", "/tmp/mw/app:f /tmp/qa/app:f" }, "00 00" },
		{ "random names", { "tmpqx:f tmpzk:f", "tmpmw:f tmpqa:f" }, "00 00" },
		{ "a sum and then its terms",
		  { "/x/app:f /y/app:f", "/a/app:f /b/app:f", "/b/app:f /a/app:f" },
		  "00 12 21" },
		{ "namesakes after LNT", { ":f", "app:f libz.so:f" }, "0 01" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct profile *profiles[MOST_PROFILES] = { 0 };
		AUTO_FUNCTION_TRACKS all = { 0 };
		AUTO_BUFFER got = { 0 };
		for (size_t at = 0; at < MOST_PROFILES && cases[i].profiles[at]; at++) {
			profiles[at] = profile_of(cases[i].profiles[at]);
			function_tracks_add(&all, profiles[at]);
		}
		function_tracks_find(&all);
		for (size_t at = 0; at < all.profiles.count; at++) {
			buffer_add_text(&got, at ? " " : "");
			for (size_t symbol = 0; symbol < all.profiles.items[at].profile->symbols.count; symbol++)
				buffer_printf(&got, "%zu", all.profiles.items[at].tracks[symbol]);
		}
		for (size_t at = 0; at < MOST_PROFILES; at++)
			profile_free(profiles[at]);
		if (!text_equal(buffer_text(&got), cases[i].want))
			fail_msg("%s: %s, not %s", cases[i].name, buffer_text(&got), cases[i].want);
	}
}

/* The program has any of several names, and the libraries are in every profile. */
static struct profile *random_profile(struct random *random)
{
	static const char *const programs[] = { "/a/app", "/b/app", "/b/bench", "" };
	static const char *const names[] = { "f", "f.cold", "g", "g.part.1", "h" };
	const char *paths[] = { programs[random_below(random, COUNT_OF(programs))],
				random_below(random, 2) ? "/a/libz.so.1" : "/b/libz.so.2", "libc.so.6" };
	struct profile *profile = empty_profile();
	for (size_t i = 0; i < MOST_SYMBOLS; i++)
		add_symbol(profile, paths[i % COUNT_OF(paths)], names[random_below(random, COUNT_OF(names))]);
	return profile;
}

TEST(any_two_profiles_share_a_track_where_they_pair)
{
	struct random random = { .state = 13 };
	for (int round = 0; round < 100; round++) {
		struct profile *profiles[MOST_PROFILES];
		AUTO_FUNCTION_TRACKS all = { 0 };
		for (size_t at = 0; at < MOST_PROFILES; at++) {
			profiles[at] = random_profile(&random);
			function_tracks_add(&all, profiles[at]);
		}
		function_tracks_find(&all);
		size_t a = random_below(&random, MOST_PROFILES), b = random_below(&random, MOST_PROFILES);
		AUTO_PAIRING pairing = { 0 };
		pairing_init(&pairing, profiles[a], profiles[b]);
		for (size_t i = 0; i < MOST_SYMBOLS; i++)
			for (size_t j = 0; j < MOST_SYMBOLS; j++)
				assert_int_equal(pairing.symbol_pairs[BEFORE][i] == pairing.symbol_pairs[AFTER][j],
						 all.profiles.items[a].tracks[i] == all.profiles.items[b].tracks[j]);
		for (size_t at = 0; at < MOST_PROFILES; at++)
			profile_free(profiles[at]);
	}
}

RUN_TESTS(cmocka_unit_test(tracks_follow_functions), cmocka_unit_test(any_two_profiles_share_a_track_where_they_pair))

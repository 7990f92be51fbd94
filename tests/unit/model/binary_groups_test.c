#include "base/text.h"
#include "model/pairing.h"
#include "tests/support/unit.h"

/* From words such as "/bin/app" or "/bin/app=BUILD_ID". Each binary has one function, and all have one name. */
static struct profile *profile_of(const char *text)
{
	struct profile *profile = profile_new("test", ORIGIN_PERF);
	vector_push(&profile->events, { .name = "cycles" });
	for (char *rest = arena_text(&profile->arena, text); rest;) {
		char *build_id = strsep(&rest, " "), *path = strsep(&build_id, "=");
		vector_push(&profile->symbols, { .binary = (uint32_t)profile->binaries.count,
						 .name = "work",
						 .costs = profile_new_costs(profile) });
		vector_push(&profile->binaries,
			    { .path = path, .build_id = build_id, .costs = profile_new_costs(profile) });
	}
	return profile;
}

TEST(namesakes_stay_apart_only_where_their_binaries_pair)
{
	static const struct {
		const char *name, *before, *after;
		const char *want; /* Each symbol's function, before and after. */
	} cases[] = {
		{ "dated names", "app-1202 libw-1202-g2.so", "libw-1203-g3.so app-1203", "10 01" },
		{ "numbered and dated", "t1-1202 t2-1202", "t2-1203 t1-1203", "10 01" },
		{ "named after branches", "app-main libw-main.so", "libw-next.so app-next", "10 01" },
		{ "both at once", "/gcc/a-1202 /icc/a-1202", "/icc/a-1203 /gcc/a-1203", "10 01" },
		{ "one of two is gone", "app-1202 libw-1202.so", "libw-1203.so", "10 0" },
		{ "ends of paths", "/x/gcc/app /x/icc/app", "/y/z/icc/app /y/z/gcc/app", "10 01" },
		{ "builds count on", "/gcc/101/app /icc/102/app", "/gcc/102/app /icc/103/app", "01 01" },
		{ "two versions", "/x/libz.so.1 /x/libz.so.2", "/y/libz.so.2 /y/libz.so.1", "10 01" },
		{ "build ids", "/q/app=aa /r/app=bb", "/s/app=bb /t/app=aa", "10 01" },
		{ "paths before ids", "/old/app=aa /new/app=bb", "/old/app=bb /new/app=cc", "01 01" },
		{ "copies", "/a/app=aa /b/app=aa", "/a/app=bb /b/app=bb", "00 00" },
		{ "copies on one side", "/a/app=aa /b/app=aa", "/a/app=bb /b/app=cc", "00 00" },
		{ "random folders", "/tmp/q/app /tmp/r/app", "/tmp/s/app /tmp/t/app", "00 00" },
		{ "process ids", "job-1234 job-2250", "job-1239 job-2251", "00 00" },
		{ "JIT maps", "/tmp/perf-1.map /tmp/perf-2.map", "/tmp/perf-2.map /tmp/perf-3.map", "00 00" },
		{ "JIT dumps", "jitted-7-1.so jitted-7-2.so", "jitted-7-2.so jitted-7-3.so", "00 00" },
		{ "from LNT", "", "app libw.so", "0 00" },
		{ "renamed alone", "old", "new", "0 0" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(profile) before = profile_of(cases[i].before);
		SCOPED(profile) after = profile_of(cases[i].after);
		AUTO_PAIRING pairing = { 0 };
		pairing_init(&pairing, before, after);
		AUTO_BUFFER got = { 0 };
		for (enum side side = BEFORE; side < SIDES; side++) {
			buffer_add_text(&got, side == AFTER ? " " : "");
			for (size_t at = 0; at < pairing.profiles[side]->symbols.count; at++)
				buffer_printf(&got, "%zu", pairing.symbol_pairs[side][at]);
		}
		if (!text_equal(buffer_text(&got), cases[i].want))
			fail_msg("%s: %s, not %s", cases[i].name, buffer_text(&got), cases[i].want);
	}
}

TEST(many_builds_pair_in_any_order)
{
	enum { BUILDS = 90 };
	AUTO_BUFFER earlier = { 0 };
	AUTO_BUFFER later = { 0 };
	for (int i = 0; i < BUILDS; i++) {
		buffer_printf(&earlier, "%s/1202/v%d/app", i ? " " : "", i);
		buffer_printf(&later, "%s/1203/v%d/app", i ? " " : "", BUILDS - 1 - i);
	}
	SCOPED(profile) before = profile_of(buffer_text(&earlier));
	SCOPED(profile) after = profile_of(buffer_text(&later));
	AUTO_PAIRING pairing = { 0 };
	pairing_init(&pairing, before, after);
	for (size_t i = 0; i < BUILDS; i++)
		assert_int_equal(pairing.symbol_pairs[BEFORE][i], BUILDS - 1 - i);
}

RUN_TESTS(cmocka_unit_test(namesakes_stay_apart_only_where_their_binaries_pair),
	  cmocka_unit_test(many_builds_pair_in_any_order))

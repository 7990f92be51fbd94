#include <math.h>
#include <stdio.h>

#include "compare/hotspots.h"
#include "tests/support/unit.h"

enum { PERIOD = 1000 };

static uint32_t binary_named(struct profile *profile, const char *path)
{
	for (size_t i = 0; i < profile->binaries.count; i++)
		if (strcmp(profile->binaries.items[i].path, path) == 0)
			return (uint32_t)i;
	vector_push(&profile->binaries, { .path = path, .costs = profile_new_costs(profile) });
	return (uint32_t)profile->binaries.count - 1;
}

/* From words such as "main=120", "libc.so.6:memcpy=40" and "?=9" (unresolved). "=120/90" adds instructions. */
static struct profile *profile_of(const char *text, enum profile_origin origin)
{
	struct profile *profile = profile_new("test", origin);
	profile->threshold = origin == ORIGIN_LNT ? 0.5 : DEFAULT_THRESHOLD;
	vector_push(&profile->events, { .name = origin == ORIGIN_LNT ? "cpu-cycles" : "cycles:u" });
	if (strchr(text, '/'))
		vector_push(&profile->events, { .name = "instructions:u" });
	for (char *rest = arena_text(&profile->arena, text); rest;) {
		char *counts = strsep(&rest, " "), *name = strsep(&counts, "=");
		const char *path = strchr(name, ':') ? strsep(&name, ":") : origin == ORIGIN_LNT ? "" : "app";
		struct cost *costs = profile_new_costs(profile);
		for (size_t i = 0; counts; i++) {
			uint64_t samples = strtoull(strsep(&counts, "/"), NULL, 10);
			costs[i] = (struct cost){ origin == ORIGIN_PERF ? samples : origin == ORIGIN_XRAY,
						  samples * PERIOD };
			cost_add(&profile->events.items[i].total, costs[i]);
		}
		uint32_t binary = binary_named(profile, path);
		for (size_t i = 0; i < profile->events.count; i++)
			cost_add(&profile->binaries.items[binary].costs[i], costs[i]);
		if (*name == '?')
			vector_push(&profile->unresolved, { binary, UNRESOLVED_BINARY_MISSING, costs });
		else
			vector_push(&profile->symbols, { .binary = binary, .name = name, .costs = costs });
	}
	return profile;
}

/* The event's verdict and finding, then each symbol that is regressed (+), improved (-), moved (~) or hidden (?). */
static void describe(const struct event_change *event, struct buffer *out)
{
	buffer_printf(out, "%s %s", verdict_name(event->verdict), finding_name(event->finding));
	for (const struct symbol_change *at = event->symbols; at < event->symbols + event->symbol_count; at++) {
		const char *mark = at->finding == FINDING_MOVED ? "~" : at->finding == FINDING_UNRESOLVED ? "?" : NULL;
		if (at->verdict != VERDICT_UNCHANGED)
			mark = at->verdict == VERDICT_REGRESSED ? "+" : "-";
		if (mark)
			buffer_printf(out, " %s%s%s%s", mark, at->symbol->name, at->cause ? ":" : "",
				      at->cause ? cause_name(at->cause) : "");
	}
}

#define SIX "a=3000 b=2000 c=1500 d=1000 e=800 f=600"
#define SIX_SLOWER "a=3600 b=2400 c=1800 d=1200 e=960 f=720"

static const struct metric_change slower = { .ratio = 1.2, .verdict = VERDICT_REGRESSED, .from_history = true };
static const struct metric_change steady = { .ratio = 1, .from_history = true };

#define PERL "hash=5000 increment=800 split=300 free=200 copy=150 loop=120"

static const struct {
	const char *name, *before, *after, *want;
	struct hotspot_hints hints;
	enum profile_origin origins[SIDES];
	bool incomplete, same_binaries;
} cases[] = {
	{ "one does more", "a=1200 b=800 c=480 d=200", "a=1200 b=1040 c=480 d=200", "regressed changed +b" },
	{ "one does less", "a=1200 b=1040 c=480 d=200", "a=1200 b=800 c=480 d=200", "improved changed -b" },
	{ "one of two", "a=3000 b=3000", "a=3000 b=3900", "regressed changed +b" },
	{ "two of three improve", "a=3000 b=3000 c=3000", "a=3000 b=2100 c=2100", "improved changed -b -c" },
	{ "too few samples", "a=30 b=20 c=12", "a=30 b=26 c=12", "unchanged within-noise" },
	{ "drift", SIX, SIX_SLOWER, "unchanged common-shift" },
	{ "a culprit on a faster machine", "a=3600 b=1850 c=1800 d=1200 e=960 f=720", SIX,
	  "unchanged common-shift +b" },
	{ "a shift that run time bears out", SIX, SIX_SLOWER, "regressed common-shift", { .time = &slower } },
	{ "a shift on a quiet machine", SIX, SIX_SLOWER, "regressed common-shift", { .totals = { &slower } } },
	{ "all one function", "a=5000", "a=6500", "regressed changed +a" },
	{ "nearly all one function", "a=5000 b=12", "a=6500 b=14", "regressed changed +a" },
	{ "one function drifts", "a=5000", "a=6100", "unchanged common-shift" },
	{ "one function on a quiet machine", "a=5000", "a=5400", "regressed changed +a", { .totals = { &slower } } },
	{ "one function on a wild machine", "a=5000", "a=7000", "unchanged within-noise", { .totals = { &steady } } },
	{ "one function whose run time stood", "a=5000", "a=6500", "unchanged common-shift", { .time = &steady } },
	{ "a new function", SIX, SIX " g=400", "regressed changed +g" },
	{ "across the threshold", SIX, SIX " g=12", "unchanged within-noise" },
	{ "a rename", SIX " old=900", SIX " new=910", "unchanged within-noise ~new ~old" },
	{ "inlining", SIX " g=900", "a=3000 b=2900 c=1500 d=1000 e=800 f=600", "unchanged within-noise ~b ~g" },
	{ "inlining twice", SIX " g=1300", "a=3000 b=2700 c=2100 d=1000 e=800 f=600",
	  "unchanged within-noise ~g ~b ~c" },
	{ "clones", SIX " g.isra.0=500 g.cold=400", SIX " g.llvm.7=900", "unchanged within-noise" },
	{ "a library's version", SIX " libz.so.1.2:g=500", SIX " libz.so.1.3:g=800", "regressed changed +g" },
	{ "a renamed program", "one:a=3000 one:b=2000", "two:a=3000 two:b=2000", "unchanged within-noise" },
	{ "one name in two binaries", SIX " x.so:a=500", SIX " x.so:a=900", "regressed changed +a" },
	{ "a missing library", SIX " x.so:g=900", SIX " x.so:?=900", "unchanged within-noise ?g" },
	{ "a missing program", "?=3000 x.so:g=500", "a=2000 b=1000 x.so:g=500", "unchanged within-noise ?a ?b" },
	{ "missing on both sides", "?=3000", "?=6000", "regressed common-shift" },
	{ "a change in a missing library", SIX " x.so:?=900", SIX " x.so:?=2900", "unchanged unresolved" },
	{ "a change in a library that went missing", SIX " x.so:g=900 x.so:h=20", SIX " x.so:?=2900",
	  "unchanged unresolved ?g ?h" },
	{ "a tiny function of a missing program", "a=3000 b=2 x.so:g=500", "?=3000 x.so:g=500",
	  "unchanged within-noise ?a ?b" },
	{ "a function that moves with a missing program", "a=3000 x.so:g=500", "?=3900 x.so:g=650",
	  "unchanged unresolved ?a ?g" },
	{ "drift with a missing library", SIX " x.so:?=5000", SIX_SLOWER " x.so:?=6000", "unchanged common-shift" },
	{ "more work", "a=3000/3000 b=2000/2000 c=900/900", "a=3000/3000 b=2800/2800 c=900/900",
	  "regressed changed +b:more-work" },
	{ "slower work", "a=3000/3000 b=2000/2000 c=900/900", "a=3000/3000 b=2800/2010 c=900/900",
	  "regressed changed +b:slower" },
	{ "from LNT", "a=1200 b=800 c=480 d=200", "a=1200 b=1040 c=480 libc.so.6:d=200", "regressed changed +b",
	  .origins = { ORIGIN_LNT } },
	{ "measured times", "a=30 b=20 c=12", "a=30 b=26 c=12", "regressed changed +b",
	  .origins = { ORIGIN_XRAY, ORIGIN_XRAY } },
	{ "killed half way", "a=5000 b=300", "a=2000 b=120", "unchanged incomplete", .incomplete = true },
	{ "faster in total", SIX, "a=2100 b=1400 c=1050 d=700 e=560 f=1500", "unchanged common-shift +f" },
	{ "a total that its history finds worse",
	  SIX,
	  "a=3050 b=2030 c=1520 d=1010 e=810 f=610",
	  "regressed changed",
	  { .totals = { &slower } } },
	{ "a shift that its history explains",
	  SIX,
	  "a=6000 b=4000 c=3000 d=2000 e=1600 f=1200",
	  "unchanged common-shift",
	  { .totals = { &steady } } },
	{ "interrupts", SIX, SIX " [kernel]:irq=300", "unchanged within-noise" },
	{ "many more system calls", SIX " [kernel]:read=100 [kernel]:copy=100",
	  SIX " [kernel]:read=700 [kernel]:copy=600", "regressed changed +read +copy" },
	{ "a few more, borne out by run time",
	  SIX " [kernel]:read=100",
	  SIX " [kernel]:read=500",
	  "regressed changed +read",
	  { .time = &slower } },
	{ "interrupts beside a real change",
	  SIX,
	  "a=4500 b=2000 c=1500 d=1000 e=800 f=600 [kernel]:irq=300",
	  "regressed changed +a",
	  { .time = &slower } },
	{ "a test of the kernel", "[kernel]:a=3000 [kernel]:b=2000 [kernel]:c=900 d=900",
	  "[kernel]:a=3000 [kernel]:b=2000 [kernel]:c=1300 d=900", "regressed changed +c" },
	{ "no move into a module", SIX " g=1500", SIX " x.ko:h=1500", "unchanged within-noise +h -g" },
	{ "a rerun with shared caches", PERL, "hash=7500 increment=1900 split=310 free=190 copy=150 loop=125",
	  "unchanged within-noise", .same_binaries = true },
	{ "the same after a rebuild", PERL, "hash=7500 increment=1900 split=310 free=190 copy=150 loop=125",
	  "regressed changed +hash +increment" },
	{ "the same when run time bears it out",
	  PERL,
	  "hash=7500 increment=1900 split=310 free=190 copy=150 loop=125",
	  "regressed changed +hash +increment",
	  { .time = &slower },
	  .same_binaries = true },
	{ "a rerun on a calm machine", PERL, "hash=5020 increment=1100 split=310 free=190 copy=150 loop=125",
	  "regressed changed +increment", .same_binaries = true },
	{ "a rerun in which two triple", SIX, "a=3000 b=6000 c=4500 d=1000 e=800 f=600", "regressed changed +b +c",
	  .same_binaries = true },
	{ "a rerun on a shared core", "?=3000", "?=6000", "unchanged unresolved", .same_binaries = true },
	{ "a rerun with more input", "?=3000", "?=9000", "regressed common-shift", .same_binaries = true },
	{ "no samples", "a=0", "a=500", "unchanged too-few-samples" },
};

TEST(each_case_gets_its_verdicts)
{
	int failures = 0;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(profile) before = profile_of(cases[i].before, cases[i].origins[BEFORE]);
		SCOPED(profile) after = profile_of(cases[i].after, cases[i].origins[AFTER]);
		after->incomplete = cases[i].incomplete;
		if (cases[i].same_binaries)
			before->binaries.items[0].checksum = after->binaries.items[0].checksum = 7;
		SCOPED(hotspots) hotspots = hotspots_compare(before, after, &cases[i].hints);
		AUTO_BUFFER got = { 0 };
		describe(hotspots->main_event, &got);
		if (strcmp(buffer_text(&got), cases[i].want) != 0 && ++failures)
			print_error("%s: %s\n", cases[i].name, buffer_text(&got));
	}
	assert_int_equal(failures, 0);
}

/* Independent samples, the noisiest kind, of 30 functions with Zipf's shares. */
static struct profile *sample_profile(struct random *random, double drift, size_t slow)
{
	AUTO_BUFFER text = { 0 };
	for (size_t rank = 0; rank < 30; rank++) {
		double mean = 12000 * drift * (rank == slow ? 1.3 : 1) / pow((double)rank + 1, 1.2), noise = -6;
		for (int i = 0; i < 12; i++)
			noise += random_unit(random);
		buffer_printf(&text, "%sf%zu=%.0f", rank ? " " : "", rank, mean + noise * sqrt(mean));
	}
	return profile_of(buffer_text(&text), ORIGIN_PERF);
}

TEST(noise_raises_few_alarms_and_intervals_cover_the_truth)
{
	enum { TRIALS = 300, SLOW = 3 };
	struct random random = { 2 };
	const struct hotspot_hints none = { 0 };
	int alarms = 0, named = 0, covered = 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		SCOPED(profile) base = sample_profile(&random, 1, SIZE_MAX);
		SCOPED(profile) again = sample_profile(&random, 0.8 + 0.44 * random_unit(&random), SIZE_MAX);
		double drift = 0.8 + 0.44 * random_unit(&random);
		SCOPED(profile) slow = sample_profile(&random, drift, SLOW);
		SCOPED(hotspots) quiet = hotspots_compare(base, again, &none);
		SCOPED(hotspots) loud = hotspots_compare(base, slow, &none);
		const struct symbol_change *first = loud->main_event->symbols;
		alarms += quiet->main_event->symbols->verdict != VERDICT_UNCHANGED;
		named += first->verdict == VERDICT_REGRESSED && strcmp(first->symbol->name, "f3") == 0;
		covered += first->low <= 1.3 * drift && 1.3 * drift <= first->high;
	}
	assert_in_range(alarms, 0, TRIALS * 2 / 100);
	assert_in_range(named, TRIALS * 95 / 100, TRIALS);
	assert_in_range(covered, TRIALS * 93 / 100, TRIALS);
}

RUN_TESTS(cmocka_unit_test(each_case_gets_its_verdicts),
	  cmocka_unit_test(noise_raises_few_alarms_and_intervals_cover_the_truth))

/*
 * Generates a run of textkit: a recording of each test in FOLDER, and the tests of an LNT report on standard output.
 * It runs among the sources, and reads what `bench` prints from standard input.
 *
 * Each repeat of a test takes SLOWNESS times its costs, plus up to NOISE of that. The times and each line's count of
 * samples follow from SEED alone. Only which of a line's instructions get them depends on the compiler.
 */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "recording.h"
#include "util.h"

enum { REPEATS = 5 };
/* What all of a test's repeats share, so that taking the best of them does not remove it. */
static const double NIGHTLY_NOISE = 0.006;

struct run {
	const char *folder, *program, *build_id;
	double slowness, noise;
	unsigned short random[3];
};

/* A guess at how hot an instruction is beside the others of its line. */
static double weight(const struct cost *cost, const struct instruction *instruction)
{
	if (instruction->line.number != cost->line.number || strcmp(instruction->line.file, cost->line.file) != 0)
		return 0;
	const char *mnemonic = instruction->mnemonic;
	bool is_padding = starts_with(mnemonic, "nop") || starts_with(mnemonic, "xchg") ||
			  strcmp(mnemonic, "cs") == 0 || strcmp(mnemonic, "data16") == 0;
	double latency = is_padding ? 1e-6 : strstr(mnemonic, "div") ? 20 : 1;
	return latency * pow(8, loop_depth(cost->stack.function, instruction));
}

static void add_samples(struct recording *recording, const struct cost *cost, long count)
{
	const struct function *function = cost->stack.function;
	double total = 0, so_far = 0;
	for (const struct instruction *at = function->begin; at < function->end; at++)
		total += weight(cost, at);
	long added = 0;
	for (const struct instruction *at = function->begin; at < function->end; at++) {
		so_far += weight(cost, at);
		for (; added < lround(count * so_far / total); added++)
			recording_add_sample(recording, &cost->stack, at->address);
	}
}

static double total_seconds(const struct costs *costs)
{
	double seconds = 0;
	for (size_t i = 0; i < costs->count; i++)
		seconds += costs->items[i].seconds;
	return seconds;
}

/* Each tick of the clock falls on a line by chance, as in a real recording. */
static void record(struct run *run, const char *test, const struct costs *costs, double seconds)
{
	long counts[sizeof costs->items / sizeof *costs->items] = { 0 };
	double total = total_seconds(costs);
	for (long left = lround(seconds * SAMPLES_PER_SECOND); left > 0; left--) {
		size_t line = 0;
		double place = erand48(run->random) * total;
		while (line + 1 < costs->count && (place -= costs->items[line].seconds) > 0)
			line++;
		counts[line]++;
	}
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s.perf_data", run->folder, test);
	struct recording recording = recording_open(path, run->program, run->build_id);
	for (size_t i = 0; i < costs->count; i++)
		add_samples(&recording, &costs->items[i], counts[i]);
	recording_close(&recording);
}

/* As in `perfledger record`, the test is timed several times and then recorded once more. */
static void measure(struct run *run, const char *test, const struct costs *costs)
{
	double quiet = total_seconds(costs) * run->slowness * (1 + NIGHTLY_NOISE * erand48(run->random));
	double seconds[REPEATS + 1];
	for (int i = 0; i <= REPEATS; i++)
		seconds[i] = quiet * (1 + run->noise * erand48(run->random));
	printf(", \"execution_time\": [");
	for (int i = 0; i < REPEATS; i++)
		printf("%s%.5f", i ? ", " : "", seconds[i]);
	printf("]");
	record(run, test, costs, seconds[REPEATS]);
}

int main(int argc, char **argv)
{
	if (argc != 9)
		errx(2, "usage: generator COSTS LISTING PROGRAM BUILD-ID FOLDER SLOWNESS NOISE SEED");
	static struct listing listing;
	static struct costs costs;
	listing_read(argv[2], &listing);
	unsigned long seed = strtoul(argv[8], NULL, 10);
	struct run run = { .program = argv[3],
			   .build_id = argv[4],
			   .folder = argv[5],
			   .slowness = strtod(argv[6], NULL),
			   .noise = strtod(argv[7], NULL),
			   .random = { seed, seed >> 16, seed >> 8 } };

	const char *separator = "";
	for (char test[64], result[8]; scanf("%63s %7s", test, result) == 2; separator = ",\n") {
		bool failed = strcmp(result, "right") != 0;
		printf("%s{\"name\": \"%s\", \"execution_status\": %d", separator, test, failed);
		if (!failed) {
			costs_read(argv[1], test, &listing, &costs);
			measure(&run, test, &costs);
		}
		printf("}");
	}
	close_file(stdout, "standard output");
	return 0;
}

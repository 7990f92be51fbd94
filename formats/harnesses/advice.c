/* advice.c: harnesses' outputs that are not read, since they lack the repetitions or are ambiguous. */
#include "base/text.h"
#include "formats/harnesses/form.h"

enum { SEARCHED_BYTES = 64 << 10 };

const char *harness_advice(struct bytes text)
{
	static const char google[] = "it is Google Benchmark's table or CSV: use --benchmark_out=FILE.json";
	static const char hyperfine[] = "it is hyperfine's summary: use --export-json FILE";
	static const char amid[] =
		"it has a harness's JSON amid other text: let the harness write it to a file of its own";
	static const struct {
		const char *marks[2], *advice;
	} outputs[] = {
		{ { "\"num_cpus\":", "\"benchmarks\":" }, amid },
		{ { "\"results\":", "\"exit_codes\":" }, amid },
		{ { "\"commit_info\":", "\"benchmarks\":" }, amid },
		{ { "name,iterations,real_time,cpu_time,time_unit", "" }, google },
		{ { "-----\nBenchmark ", " CPU   Iterations" }, google },
		{ { "-----\r\nBenchmark ", " CPU   Iterations" }, google },
		{ { "command,mean,stddev,median,user,system", "" }, hyperfine },
		{ { "| Command | Mean [", "" }, hyperfine },
		{ { "Benchmark 1", " [User: " }, hyperfine },
		{ { "Performance counter stats for", "" }, "it is perf stat's table: use perf stat -x, or -j" },
		{ { "Name (time in ", " Rounds " }, "it is pytest-benchmark's table: use --benchmark-json FILE" },
	};
	text.size = MIN(text.size, (size_t)SEARCHED_BYTES);
	for (size_t i = 0; i < COUNT_OF(outputs); i++)
		if (bytes_contain(text, outputs[i].marks[0]) && bytes_contain(text, outputs[i].marks[1]))
			return outputs[i].advice;
	return perf_stat_is_split(text) ? "it is perf stat's counts for each interval, processor or thread: run that "
					  "without -I, -A and --per-core or its like"
					: NULL;
}

/* Seeds: examples/armv7/night1/regress.perf_data tests/fixtures/seeds/?*.data tests/fixtures/seeds/traced.xray */
#include "resolver/resolve.h"
#include "resolver/symbols/finder.h"
#include "tests/fuzz/fuzz.h"

/* perf.data with simpleperf's features, and XRay logs. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *folders[] = { "examples/armv7/night1", "examples/aarch64/night1" };
	SCOPED(finder)
	finder = folder_finder_new(&(struct folder_finder_options){ .folders = { folders, COUNT_OF(folders) } });
	struct resolve_options options = { finder,	   .hits = true,	.code = true, .references = true,
					   .stacks = true, .branches = size % 2 };
	SCOPED(profile) profile = NULL;
	SCOPED(error) err = resolve(&(struct recording){ fuzz_file(data, size) }, 1, &options, &profile);
	if (profile)
		fuzz_check_profile(profile);
	return 0;
}

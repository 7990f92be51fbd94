/* Seeds: tests/fixtures/seeds/profile.lntprof tests/fixtures/seeds/profile*.pickle */
#include <zlib.h>

#include "formats/lnt/profile.h"
#include "tests/fuzz/fuzz.h"

static void read_profile(struct bytes content)
{
	SCOPED(profile) profile = NULL;
	SCOPED(error) err = lnt_profile_read(content, "input", &profile);
	if (profile)
		fuzz_check_profile(profile);
}

/* As it is, and as the pickle inside version 1, which a checksum would otherwise shield. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uLongf packed_size = compressBound(size);
	AUTO_FREE uint8_t *packed = xmalloc(packed_size);
	read_profile((struct bytes){ data, size });
	if (compress(packed, &packed_size, data, size) == Z_OK)
		read_profile((struct bytes){ packed, packed_size });
	return 0;
}

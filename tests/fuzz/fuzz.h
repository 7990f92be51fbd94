/* fuzz.h: what the fuzz targets share. */
#pragma once

#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "model/profile_pack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file with this content, for parsers that take no bytes. Each call replaces the content. */
static inline const char *fuzz_file(const uint8_t *data, size_t size)
{
	static int fd = -1;
	static char path[32];
	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	}
	if (ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) != 0 ||
	    file_write_fd(fd, path, (struct bytes){ data, size }))
		abort();
	return path;
}

/* No sample may go missing, and the profile must survive the child's pipe. */
static inline void fuzz_check_profile(const struct profile *profile)
{
	for (size_t event = 0; event < profile->events.count; event++) {
		struct cost sum = profile->events.items[event].below_threshold,
			    total = profile->events.items[event].total;
		vector_for_each(symbol, &profile->symbols)
			cost_add(&sum, symbol->costs[event]);
		vector_for_each(row, &profile->unresolved)
			cost_add(&sum, row->costs[event]);
		if (sum.samples != total.samples || sum.period != total.period)
			abort();
	}
	AUTO_BUFFER packed = { 0 };
	SCOPED(profile) copy = NULL;
	profile_pack(profile, &packed);
	if (profile_unpack(buffer_bytes(&packed), &copy))
		abort();
}

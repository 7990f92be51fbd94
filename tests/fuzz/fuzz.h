/* fuzz.h: what the fuzz targets share. */
#pragma once

#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"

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

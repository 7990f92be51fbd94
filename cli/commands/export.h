/* export.h: where the export command writes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The file is opened at the first flush, so an export that fails before leaves it alone. */
struct export_output {
	struct buffer pending;
	const char *path; /* NULL for standard output. */
	int fd;		  /* -1 until it is open. */
};

/* Writes what is pending, but for its last `kept` bytes. */
MUST_USE struct error *export_output_flush(struct export_output *out, size_t kept);

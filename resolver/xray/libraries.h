/*
 * libraries.h: which library an XRay log means by each number.
 *
 * A library built with -fxray-shared gets the next number when its constructor runs, and the log has only that number.
 * For the libraries that a program is linked to, the order follows from what each of them needs.
 */
#pragma once

#include "resolver/resolve.h"
#include "resolver/symbols/module.h"

struct xray_binary {
	const char *path;
	const struct module *module;
};

/* Zeroed, it is empty. */
struct xray_libraries {
	struct arena arena;
	/* By number - 1. An entry is zeroed where the order depends on the dynamic loader's version. */
	VECTOR(struct xray_binary) list;
	const char *missing; /* A library that was not found. The list is then empty, as it may have had any number. */
};

/* The program must have its ELF file. */
void xray_libraries_find(struct xray_binary program, const struct recording *log, const struct resolve_options *options,
			 struct xray_libraries *out);
void xray_libraries_clear(struct xray_libraries *libraries);

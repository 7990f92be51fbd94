/* resolving.h: the options that offline commands share, turned into profiles. */
#pragma once

#include "cli/command.h"
#include "resolver/resolve.h"
#include "resolver/symbols/finder.h"

#define OPTION_SYMFS                                             \
	BRACED(.name = "symfs", .value = "DIR", .repeats = true, \
	       .help = "find binaries under this folder; without it, at the paths in the recording")
#define OPTION_KALLSYMS \
	BRACED(.name = "kallsyms", .value = "FILE", .help = "a copy of the recording machine's /proc/kallsyms")
#define OPTION_THRESHOLD \
	BRACED(.name = "threshold", .value = "PCT", .help = "fold symbols up to this share into one row (default 0.1)")

/* From --symfs, --kallsyms and --binary. The caller clears the list of folders, also after a failure. */
MUST_USE struct error *search_from_args(const struct args *args, const char *first_symfs,
					struct folder_finder_options *out);

/* A finder and a cache of symbol tables. Threads may share it. */
struct resolving {
	struct resolve_options options; /* The caller may ask for more detail, or change the threshold. */
	bool any_compressed;		/* Among the operands. */
	struct finder *finder;
};

/* From --symfs, --kallsyms and --threshold. The folders of `first_symfs`, an option's name or NULL, come first. */
MUST_USE struct error *resolving_open(const struct args *args, const char *first_symfs, struct resolving **out);
void resolving_free(struct resolving *resolving);
DEFINE_DROP(resolving, resolving_free)

/* One recording, which may be compressed. The caller owns *out, which may outlive `resolving`. */
MUST_USE struct error *resolving_run(const struct resolving *resolving, const char *path, struct profile **out);

/* resolve.h: recordings and their binaries in, one profile out. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

struct finder;
struct module;
struct module_cache;

struct recording {
	/* A file, a folder that perf record --threads wrote, a named pipe, or "-" for standard input. */
	const char *path;
	const char *name; /* What messages and the profile call it. NULL means the path. */
};

static inline const char *recording_name(const struct recording *recording)
{
	return recording->name ?: recording->path;
}

/* For each of a profile's symbols, where its code can be read from, or NULL. It may be empty. */
struct symbol_modules VECTOR_OF(const struct module *);

/* A zeroed struct asks for no detail and no threshold. */
struct resolve_options {
	/*
	 * It is asked only for the files that samples (or, with `stacks`, their callers) fall in, so a caller that
	 * wraps it learns what a recording needs. Those that were not found show in the profile's `unresolved`.
	 */
	const struct finder *finder;
	struct module_cache *cache; /* Keeps symbol tables between calls, on any thread. May be NULL. */
	double threshold;	    /* Percent. */
	bool hits;	 /* The kept symbols' cost by instruction, and their files where only DWARF has them. */
	bool code;	 /* The kept symbols' packed code. */
	bool references; /* With that, what its addresses stand for. */
	bool checksums;	 /* The binaries' checksums, and the kept symbols' fingerprints. */
	struct symbol_modules
		*modules; /* Filled for resolve_add_code(), which needs a `cache` that does not forget. May be NULL. */
	/* If it is set, `checksums` leaves the binaries' to resolve_add_checksum(), and fills this by binary. */
	struct symbol_modules *binary_modules;
	bool stacks;		 /* Frames and calls, where the recording has call chains. */
	bool call_sites;	 /* With those, a frame for each instruction and not for each function. */
	const char *xray_binary; /* The program behind XRay logs. NULL leaves that to their names. */
	bool branches;		 /* Taken branches, where the recording has branch stacks. */
};

/*
 * Sums one or more recordings of one test, matching events by name, and then applies the threshold. The profile is
 * named after the first, and the caller owns it. Errors name the recording. Threads may call this at the same time.
 */
MUST_USE struct error *resolve(const struct recording *recordings, size_t count, const struct resolve_options *options,
			       struct profile **out);

/*
 * Gives one symbol its code afterwards, which spares reading the DWARF of every other binary. The finder and the cache
 * must still be there.
 */
void resolve_add_code(const struct symbol_modules *modules, struct profile *profile, size_t symbol);
/* Likewise its fingerprint. */
void resolve_add_fingerprint(const struct symbol_modules *modules, struct profile *profile, size_t symbol);
/* Likewise a binary's checksum. If `by_build_id` is set, it is only comparable with others that were made so. */
void resolve_add_checksum(const struct symbol_modules *binary_modules, struct profile *profile, size_t binary,
			  bool by_build_id);

/*
 * Asks the finder for the same files as resolve() does with these options, and fails where it would, but makes no
 * profile: it reads no DWARF lines or code, and builds no names, hits or call tree. Each distinct address is still
 * looked up once, because two searches depend on the result: an address without a name starts one for a less stripped
 * copy of its binary, and a function above the threshold one for its source lines.
 */
MUST_USE struct error *resolve_files(const struct recording *recordings, size_t count,
				     const struct resolve_options *options, bool *has_samples);

/* Whether a regular file or a folder starts as a recording does. Reads only a few bytes. */
bool is_recording(const char *path);
/* The same for a file's first bytes. */
bool starts_as_recording(struct bytes head);

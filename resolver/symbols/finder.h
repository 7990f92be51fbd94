/*
 * finder.h: how the resolver asks its caller for binaries and symbols.
 * The resolver opens no such file but those that a finder offers, and checks each before it takes it.
 */
#pragma once

#include "base/vector.h"
#include "model/build_id.h"
#include "resolver/symbols/file_identity.h"

#define KERNEL_PATH "[kernel]"
#define VDSO_PATH "[vdso]"
/* Taken only if the kernel lies where the recording says. */
#define RUNNING_KALLSYMS "/proc/kallsyms"
/* No file, but running_vdso(). */
#define RUNNING_VDSO "/proc/self/[vdso]"

/* In a folder of decompressed recordings, a link to the folder that they came from, where their binaries are. */
#define ORIGINAL_FOLDER_LINK ".original-folder"

enum wanted_kind {
	/* A program, library, kernel module, the APK around a library, VDSO_PATH, or vmlinux as KERNEL_PATH. */
	WANT_BINARY,
	WANT_DEBUG_FILE, /* For the binary at `path`. Asked for only if that lacks the symbols or lines needed. */
	WANT_KALLSYMS,
	WANT_JIT_MAP,
};

/* Where a recording is and was, which tells where the files around it have moved. Any may be missing. */
struct recording_place {
	const char *path;
	const char *written_to;	    /* The -o of the recorder's command line. */
	const char *host, *release; /* As uname gives them. */
	struct build_id kernel_id;
};

struct elf_file;

/* Lives for one search. */
struct wanted {
	enum wanted_kind kind;
	const char *path;	  /* As recorded, without " (deleted)" or what follows an APK's name. Untrusted. */
	struct build_id build_id; /* If there is one, only a file with that id is taken. */
	const char *debuglink;	  /* The debug file's name, or NULL. Untrusted. */
	struct recording_place recording;
	/* Set if a file's build id or CRC will be checked, so that offering a wrong guess does no harm. */
	bool verified;

	bool (*take)(struct wanted *wanted, const char *file); /* The resolver's own: call wanted_offer(). */
	bool for_lines;		/* A debug file for a binary that has its symbols already. */
	size_t known_functions; /* Set in a search for a copy with more than these: see elf_functions_count(). */
	/*
	 * For a binary without a build id: whether the file that was taken is the one that ran. One that is not still
	 * ends the search. A finder that offers a copy may first set what was found of its original.
	 */
	enum file_match match;
	const struct elf_file *opened; /* The file that was taken, if the resolver has it open as ELF. */
};

/* True if the resolver takes this local file, which ends the search. The file need not exist. */
static inline bool wanted_offer(struct wanted *wanted, const char *file)
{
	return wanted->take(wanted, file);
}

/* The first member of an implementation's own struct. */
struct finder {
	/*
	 * Offers candidates, best first, until one is taken. Returns that one's path for the caller to free, or NULL.
	 * So a finder that wraps another learns which files were used. Threads call it at the same time.
	 */
	char *(*search)(const struct finder *finder, struct wanted *wanted);
};

struct folder_finder_options {
	/* Each is tried as a root, a moved build tree and a build-id cache. No link or ".." leads out of one. */
	struct strings folders;
	const char *kallsyms; /* May be NULL. */
	const char *binary;   /* Offered first for its own build id or file name. May be NULL. */
	/* Also the recorded paths themselves, ~/.debug, and the running kernel. Never for a submitted recording. */
	bool this_machine;
	bool follow_links; /* The folders are the user's own, so a link may lead out of them. */
};

/* Copies the options. It does not notice files that appear after it has looked for them. */
struct finder *folder_finder_new(const struct folder_finder_options *options);
void folder_finder_free(struct finder *finder);
DEFINE_DROP(finder, folder_finder_free)

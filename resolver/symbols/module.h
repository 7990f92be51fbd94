/* module.h: which function covers a place in something that a recording mapped. Threads may share all of this. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"
#include "resolver/symbols/finder.h"
#include "resolver/symbols/symtab.h"

enum module_kind {
	MODULE_FILE, /* Also "x (deleted)", "x.apk!/lib/y.so" and VDSO_PATH. A place is a file offset. */
	/* In the others, a place is the sampled address itself. */
	MODULE_JIT_MAP, /* /tmp/perf-PID.map */
	MODULE_KERNEL,
	MODULE_KERNEL_MODULE, /* "/lib/modules/.../x.ko", perhaps compressed, or "[x]". */
};

/* What a recording says of a module. Leave zero what it does not say. Nothing here need outlive module_open(). */
struct module_spec {
	enum module_kind kind;
	const char *path; /* As recorded. */
	struct build_id build_id;
	struct recording_place recording;
	uint64_t start, size; /* Of a kernel module's map. */
	bool must_be_32_bit;  /* The recording is from a 32-bit machine, so no other file can be the one. */

	/* For the kernel and its modules alike. */
	struct kernel_spec {
		struct build_id build_id;
		const char *anchor; /* "_text" or "_stext", from the name of the kernel's map. */
		uint64_t anchor_address;
		struct bytes kallsyms; /* simpleperf's copy. */
	} kernel;
};

/* Loads each file once. It must be used with one finder only, and outlive the modules and names that it gave. */
struct module_cache *module_cache_new(void);
void module_cache_free(struct module_cache *cache);
DEFINE_DROP(module_cache, module_cache_free)

/* Never fails: a module that could not be had answers every lookup with the reason. `finder` may be NULL. */
const struct module *module_open(struct module_cache *cache, const struct finder *finder,
				 const struct module_spec *spec);

struct location {
	uint64_t address;     /* The ELF address, as objdump prints it; the place itself if there is none. */
	struct symbol symbol; /* Its name is NULL if nothing covers the place, and then `reason` says why. */
	enum unresolved_reason reason;
};

/* A binary search. */
struct location module_locate(const struct module *module, uint64_t place);
/* The id of the file that was found, which is exact where the recording's is padded or absent. May be none. */
struct build_id module_build_id(const struct module *module);
/* NULL if there is no binary. See resolver/symbols/image.h. */
struct image *module_image(const struct module *module);
const struct elf_file *module_elf(const struct module *module);

/* Appends the packed code (model/code.h) of a symbol that module_locate() gave, or nothing without its bytes. */
void module_pack_code(const struct module *module, const struct symbol *symbol, struct buffer *out);

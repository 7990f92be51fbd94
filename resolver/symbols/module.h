/* module.h: which function covers an address in something that a recording mapped. Threads may share all of this. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"
#include "resolver/symbols/finder.h"
#include "resolver/symbols/symtab.h"

enum module_kind {
	MODULE_FILE,	/* Also "x (deleted)", "x.apk!/lib/y.so" and VDSO_PATH. */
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
	struct file_identity identity; /* Counts only without a build id. */
	struct runtime_address start;  /* Of a kernel module's map. */
	uint64_t size;
	bool must_be_32_bit; /* The recording is from a 32-bit machine, so no other file can be the one. */

	/* For the kernel and its modules alike. */
	struct kernel_spec {
		struct build_id build_id;
		const char *anchor; /* "_text" or "_stext", from the name of the kernel's map. */
		struct runtime_address anchor_address;
		struct bytes kallsyms; /* simpleperf's copy. */
	} kernel;
};

/* Loads each file once. It must be used with one finder only, and outlive the modules and names that it gave. */
struct module_cache *module_cache_new(void);
/*
 * One that frees a closed module after a while, unless it was opened more than once. So memory does not grow with the
 * number of tests that each have a binary of their own, and no file is loaded more than twice.
 */
struct module_cache *module_cache_new_forgetting(void);
void module_cache_free(struct module_cache *cache);
DEFINE_DROP(module_cache, module_cache_free)

/* Never fails: a module that could not be had answers every lookup with the reason. `finder` may be NULL. */
const struct module *module_open(struct module_cache *cache, const struct finder *finder,
				 const struct module_spec *spec);
/* Says that the module, which may be NULL, and its names are no longer used. A caller may leave this out. */
void module_close(struct module_cache *cache, const struct module *module);

struct location {
	struct elf_address address; /* Of use only if there is a symbol. */
	struct symbol symbol;	    /* Its name is NULL if nothing covers the address, and then `reason` says why. */
	enum unresolved_reason reason;
};

/* A binary search. */
void module_locate(const struct module *module, struct elf_address address, struct location *out);
/* Whether its list gives the address any name, even one of several. */
bool module_lists(const struct module *module, struct elf_address address);
/* For every kind but MODULE_FILE, which has layout_address(). The kernel is moved as a whole at boot, and a JIT map
 * lists runtime addresses as they are. */
struct elf_address module_elf_address(const struct module *module, struct runtime_address address);
/* The table that names a symbol which module_locate() gave, or NULL for a stub or generated code. */
const struct symtab *module_table_of(const struct module *module, const struct symbol *symbol);
/* Why an address has no symbol. */
enum unresolved_reason module_reason(const struct module *module);
/* Whether a binary that was sought without a build id is the one that ran. One that has changed is not used. */
enum file_match module_match(const struct module *module);
/* The id of the file that was found, which is exact where the recording's is padded or absent. May be none. */
struct build_id module_build_id(const struct module *module);
/* NULL if there is no binary. See resolver/symbols/image.h. */
struct image *module_image(const struct module *module);
const struct elf_file *module_elf(const struct module *module);

/* What is wanted of a function. The rest is NULL. */
struct code_wanted {
	struct buffer *packed; /* Its code is appended: see model/code.h. */
	bool with_references;  /* In that code. Only a comparison of two versions needs them. */
	struct fingerprint *fingerprint;
};

/* For a symbol that module_locate() gave. Sets nothing without its bytes. */
void module_read_code(const struct module *module, const struct symbol *symbol, struct code_wanted wanted);
/* Only searches for the debug file that module_read_code() would take the symbol's source lines from. */
void module_find_code_files(const struct module *module, const struct symbol *symbol);

/* As model/profile.h defines it. With `by_build_id`, only the id is summed, if there is one. */
uint32_t module_checksum(const struct module *module, bool by_build_id);

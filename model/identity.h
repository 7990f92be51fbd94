/* identity.h: what stays the same about a symbol, a binary or an event from one run to the next. */
#pragma once

#include "base/buffer.h"

/* The paths of binaries that are no files. */
#define BPF_PATH "[bpf]"
#define GUEST_PATH "[guest]"
#define HYPERVISOR_PATH "[hypervisor]"
#define XRAY_LIBRARIES_PATH "[unknown libraries]"

/*
 * Each appends the identity to `out`. Two names mean the same thing if their identities are equal. A function is more
 * than its name: model/pairing.h says when two are the same.
 */

/* From the demangled name, without what differs within one build: clone suffixes, symbol versions and a JIT's tier. */
void symbol_function_name(const char *name, struct buffer *out);
/* Also without what differs between builds: hashes, stamps, line numbers and folders. */
void symbol_identity(const char *name, struct buffer *out);
/* Also without the numbers of closures, and Rust's generic arguments, which only one of its two manglings has. */
void symbol_family(const char *name, struct buffer *out);
/* The file's name, without a library's version numbers or a JIT map's process id. */
void binary_identity(const char *path, struct buffer *out);
/* A JIT map or a file from `perf inject --jit`. The numbers in its name mean nothing in another run. */
bool binary_is_jit_code(const char *path);
/* A page of helpers that the kernel maps into each process, other than the vdso. */
bool binary_is_kernel_page(const char *path);
/* The kernel, or one of its modules. */
bool binary_is_kernel(const char *path);
/* Without the PMU and the modifiers, and with one name for its aliases. */
void event_identity(const char *name, struct buffer *out);

/* A copy or a part that a compiler made of a function. */
bool symbol_is_clone(const char *name);
/* Appends the path of the script that has this function. False if it is not a script's. */
bool symbol_script_path(const char *name, struct buffer *out);
/* Where a script's function starts. A stamp that counts up through a file is a line too. Each is 0 if unknown. */
struct symbol_position {
	uint32_t unit; /* A hash of the module's name. 0 for a script, which its path alone does not identify. */
	unsigned long line, column;
};
struct symbol_position symbol_position(const char *name);

/* Whether the two have the same identity. */
bool symbol_names_are_same(const char *a, const char *b);
bool binaries_are_same(const char *a, const char *b);
bool events_are_same(const char *a, const char *b);

enum event_kind {
	EVENT_CYCLES,
	EVENT_TIME, /* Its periods are nanoseconds: perf's clocks, and XRay's times. */
	EVENT_INSTRUCTIONS,
	EVENT_OTHER,
};

/* The kinds before this one measure how long a test ran. */
#define TIMED_KINDS EVENT_INSTRUCTIONS

enum event_kind event_kind(const char *name);
/* The unit of the event's periods: "ns" for EVENT_TIME, and NULL for a plain count. */
const char *event_unit(const char *name);

/* The code in which an event counts. An event has either bit, or both. */
enum coverage { COVERS_USER = 1, COVERS_KERNEL = 2, COVERS_ALL = COVERS_USER | COVERS_KERNEL };

/* By its modifiers, as in "cycles:u" and "cpu_core/cycles/k". */
enum coverage event_coverage(const char *name);
/* The length of the PMU's name at the start of "cpu_core/cycles/", or 0 if the name has none. */
size_t event_pmu_length(const char *name);

static inline enum coverage coverage_of_binary(const char *path)
{
	return binary_is_kernel(path) ? COVERS_KERNEL : COVERS_USER;
}

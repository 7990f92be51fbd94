/*
 * profile.h: what one test cost, by symbol. The resolver, LNT's profile reader and the database all produce it.
 *
 * A profile owns all that it points to, in its arena. Every `costs` array has one entry for each event.
 * For each event, symbols + below_threshold + unresolved equal the event's total exactly.
 */
#pragma once

#include "base/arena_list.h"
#include "base/vector.h"

#define DEFAULT_THRESHOLD 0.1 /* Percent. */
#define NO_BINARY UINT32_MAX
#define NO_SYMBOL UINT32_MAX

struct cost {
	uint64_t samples, period;
};

static inline void cost_add(struct cost *sum, struct cost more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static inline bool cost_is_zero(struct cost cost)
{
	return !cost.samples && !cost.period;
}

/* By period, or by samples where the event has no period. */
static inline double cost_percent(struct cost part, struct cost total)
{
	if (total.period)
		return 100.0 * (double)part.period / (double)total.period;
	return total.samples ? 100.0 * (double)part.samples / (double)total.samples : 0;
}

enum profile_origin {
	ORIGIN_PERF, /* perf or simpleperf. */
	ORIGIN_LNT,  /* LNT's profile format: periods from percentages, no sample counts, binaries or stacks. */
	ORIGIN_XRAY, /* An XRay log: measured times and calls, not samples. */
};

enum unresolved_reason {
	UNRESOLVED_NO_MAPPING,
	UNRESOLVED_BINARY_MISSING,
	UNRESOLVED_BUILD_ID_MISMATCH,
	UNRESOLVED_NO_SYMBOL,
	UNRESOLVED_BINARY_UNREADABLE,
	UNRESOLVED_DROPPED_BY_LNT,
	UNRESOLVED_REASON_COUNT,
};

struct profile_event {
	const char *name;
	struct cost total, below_threshold;
	/*
	 * An estimate of the period that is in no total, because samples were lost or the kernel throttled sampling.
	 * NaN if there is much of it and no estimate.
	 */
	double missed;
};

struct profile_binary {
	const char *path;     /* As recorded, "[kernel]" or a JIT map's path. Empty for ORIGIN_LNT. */
	const char *build_id; /* In hex, or NULL. */
	uint32_t checksum; /* Of the code and data that it loads, without notes such as the build id. 0 if unknown. */
	struct cost *costs;
};

/* Two checksums of a function's instructions, which stay the same when it is only moved. Zeroed, they are unknown. */
struct fingerprint {
	uint32_t exact;	  /* With what its addresses stand for. If these are equal, so is the code. */
	uint32_t outline; /* Without anything that may be an address. If these differ, so does the code. */
};

/* As one number, and back. */
static inline uint64_t fingerprint_join(struct fingerprint fingerprint)
{
	return (uint64_t)fingerprint.exact << 32 | fingerprint.outline;
}

static inline struct fingerprint fingerprint_split(uint64_t number)
{
	return (struct fingerprint){ .exact = (uint32_t)(number >> 32), .outline = (uint32_t)number };
}

/* One instruction's cost. */
struct profile_hit {
	uint64_t address; /* The ELF address, as objdump prints it. */
	struct cost *costs;
};

/* The other names of one piece of code, as after identical code folding. Demangled, distinct and sorted. */
struct aliases {
	const char **items;
	size_t count;
};

struct profile_symbol {
	uint32_t binary; /* An index into binaries. */
	const char *name, *raw_name;
	struct aliases aliases;
	/*
	 * What tells functions of one name apart. A local symbol has its source file's name, with folders only if
	 * needed. Where the symbol table does not say which kind it is, or names no file, both are zero.
	 */
	const char *source_file;
	bool is_global;
	uint64_t address, size; /* Each 0 where unknown. Stored totals have the size, but not the address. */
	struct cost *costs;
	struct fingerprint fingerprint;
	bool has_first_fingerprint; /* It was stored with the first method, and compares only with others of that. */

	/* The rest is for annotation, and empty unless it was asked for. */
	struct profile_hit *hits; /* By address. */
	size_t hit_count;
	struct bytes code; /* Packed by model/code.h. Equal code packs to equal bytes, which are stored once. */
};

struct profile_unresolved {
	uint32_t binary; /* Or NO_BINARY. */
	enum unresolved_reason reason;
	struct cost *costs;
};

/* An instruction: one end of a branch, or a call on a stack. */
struct profile_place {
	uint32_t symbol;  /* An index into symbols, or NO_SYMBOL. */
	uint64_t address; /* The ELF address, if there is a symbol. */
};

/* A function on some call stack, whether or not it passed the threshold. */
struct profile_frame {
	const char *binary;	     /* A path, or NULL without a mapping. */
	const char *name, *raw_name; /* NULL if unresolved. */
	/* As a symbol's. Both are zero in stacks of the first stored version. */
	const char *source_file;
	bool is_global;
	struct profile_place site; /* Only in a profile that `has_call_sites`. */
};

#define NO_CALLER UINT32_MAX

/* A node of the call tree, which stands for the stack from its root down to it. */
struct profile_call {
	uint32_t caller; /* An earlier index into calls, or NO_CALLER. */
	uint32_t frame;
	struct cost *costs; /* Of the samples with exactly this stack. Over all nodes, they add up to the totals. */
};

/*
 * From branch stacks: a jump that was taken or, with `straight`, a run of code from one jump's target to the next
 * jump, within which no branch was taken.
 */
struct profile_branch {
	struct profile_place from, to;
	bool straight;
	uint64_t count, mispredicted;
};

/* Which stored profile this is. Zeroed for one that is not from the database. */
struct profile_key {
	int64_t run, test, id;
};

struct profile {
	struct arena arena;
	struct profile_key stored;
	bool is_stored; /* It belongs to a run, here or on a server. */
	const char *file;
	enum profile_origin origin;
	double threshold;     /* Percent. A symbol that is absent cost at most this much. */
	bool incomplete;      /* The recording was killed or cut short. */
	uint64_t lost;	      /* Samples that the recorder says it lost. They are in no total. */
	struct strings notes; /* Sentences for whoever reads the profile. */

	VECTOR(struct profile_event) events; /* In the file's order. Add them all before anything that has costs. */
	VECTOR(struct profile_binary) binaries;
	VECTOR(struct profile_symbol) symbols; /* Hottest first. */
	VECTOR(struct profile_unresolved) unresolved;

	/* Empty unless the recording has call stacks and they were asked for. */
	VECTOR(struct profile_frame) frames;
	VECTOR(struct profile_call) calls;
	bool has_stored_stacks; /* Whether or not they were loaded. */
	/* A function has a frame for each instruction, and is a symbol at any cost. Never stored. */
	bool has_call_sites;

	/*
	 * Empty unless the recording has branch stacks and they were asked for. They are never stored. With them no
	 * threshold applies, and symbols that only a branch touches are listed too, at no cost.
	 */
	VECTOR(struct profile_branch) branches;
};

struct profile *profile_new(const char *file, enum profile_origin origin);
void profile_free(struct profile *profile);
DEFINE_DROP(profile, profile_free)

/* One with the same events and symbols, to which hits and code can be added. The original must outlive it. */
struct profile *profile_borrow_symbols(const struct profile *original);

/* Asks for a profile's hits, and for the code of some of its symbols. */
struct code_request {
	struct profile *profile;
	bool *wanted; /* By symbol. NULL means all. */
};

#define profile_add_note(profile, ...) vector_push(&(profile)->notes, arena_printf(&(profile)->arena, __VA_ARGS__))

/* One function of a profile, seen in one event. `symbol` is NULL where there is none. */
struct profile_pick {
	const struct profile *profile;
	const struct profile_symbol *symbol;
	size_t event;
};

/* It has at least 1% of some event. Lesser binaries come and go by chance, so they do not define a test's program. */
bool binary_is_notable(const struct profile *profile, const struct profile_binary *binary);

struct aliases aliases_copy(struct arena *arena, struct aliases aliases);
bool symbol_has_alias(const struct profile_symbol *symbol, const char *name);

/* A zeroed `costs` array. */
struct cost *profile_new_costs(struct profile *profile);

/* The spellings in JSON and in the database. */
const char *profile_origin_name(enum profile_origin origin);
const char *unresolved_reason_name(enum unresolved_reason reason);
bool unresolved_reason_parse(const char *name, enum unresolved_reason *out);

static inline bool profile_has_cost(const struct profile *profile)
{
	vector_for_each(event, &profile->events)
		if (!cost_is_zero(event->total))
			return true;
	return false;
}

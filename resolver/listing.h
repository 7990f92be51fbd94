/* listing.h: a function's instructions with their costs. Threads may call this at the same time. */
#pragma once

#include "resolver/code.h"
#include "resolver/profile.h"

struct instruction {
	uint64_t address;
	struct bytes bytes; /* Empty where only text or counts were kept. */
	const char *text;   /* Empty where only counts were kept. */
	const char *shape;  /* The text without whatever changes when code merely moves. */
	bool is_data;
	bool has_target; /* A direct branch or call. */
	uint64_t target;
	const char *file; /* Or NULL. */
	uint32_t line;
	struct cost *costs; /* One for each of the profile's events. */
};

/* It points into the profile, which must outlive it. The instructions' costs add up to the symbol's hits. */
struct listing {
	struct arena arena;
	const struct profile *profile;
	const struct profile_symbol *symbol;
	VECTOR(struct instruction) instructions; /* By address. */
	const char *note;			 /* Why there are counts but no disassembly, or NULL. */
};

/* Loads LLVM on first use. Without it, or without the code, the listing has the sampled addresses and a note. */
MUST_USE struct error *listing_new(const struct profile *profile, const struct profile_symbol *symbol,
				   struct listing **out);
void listing_free(struct listing *listing);
DEFINE_DROP(listing, listing_free)

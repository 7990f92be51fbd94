/* listing.h: a function's instructions with their costs. Each listing is for one thread at a time. */
#pragma once

#include "model/profile.h"
#include "resolver/disasm/decoder.h"
#include "resolver/references/fields.h"

struct instruction {
	uint64_t address;
	const char *text;	 /* Empty where only counts were kept. */
	const char *normal_form; /* Without whatever may change when code merely moves. */
	/* What that leaves out. Of another tool's text, `sure_form` keeps the numbers that may be no addresses. */
	const struct address_field *fields;
	size_t field_count;
	const char *sure_form;
	uint64_t omitted; /* If not 0, this is no instruction but stands for so many bytes that are left out. */
	bool is_data;
	bool is_marked;	 /* By a caller, as belonging to the part that was asked for. */
	bool has_target; /* A direct branch or call. */
	uint32_t line;
	const char *file;   /* Or NULL. */
	const char *source; /* The text of that line, if a caller has set it. */
	uint64_t target;
	struct cost *costs; /* One for each of the profile's events. */
};

/* What a listing is made from. Its positions count these. */
enum listing_source {
	LISTING_BYTES, /* Machine code. */
	LISTING_TEXTS, /* Instructions that another tool disassembled. */
	LISTING_HITS,  /* Sampled addresses, for want of the code or of LLVM. */
};

/* The positions from `start` up to, but without, `end`. */
struct span {
	size_t start, end;
};

/* It points into the profile, which must outlive it. */
struct listing {
	struct arena arena;
	const struct profile *profile;
	const struct profile_symbol *symbol;
	struct code code;
	enum listing_source source;
	size_t length;				 /* In positions. */
	VECTOR(struct instruction) instructions; /* By address. */
	const char *note;			 /* Why there is no disassembly, or no sure one. Or NULL. */
	struct decoder *decoder;		 /* For LISTING_BYTES. */
	bool only_texts; /* A caller that compares nothing may set it, to save the making of normal forms. */

	/* The rest is for listing.c. */
	size_t next; /* The position behind the last instruction. */
	struct address_fields fields;
	size_t text_size;	   /* Of all instructions together. */
	struct buffer normal_form; /* Scratch space. */
};

/* Without instructions as yet. Loads LLVM on first use. */
MUST_USE struct error *listing_open(const struct profile *profile, const struct profile_symbol *symbol,
				    struct listing **out);
/* Adds all instructions. If there are too many, in number or in text, it adds none and returns false. */
bool listing_add_all(struct listing *listing);
/*
 * Adds the instructions that start within the span, which must not lie before an earlier one. What was passed over
 * since the last instruction becomes one `omitted` entry.
 */
void listing_add_span(struct listing *listing, struct span span);
/* Frees the instructions, and goes on behind them. */
void listing_drop_instructions(struct listing *listing);
/* The same, but goes back to the function's start. */
void listing_clear(struct listing *listing);
/* Gives the instructions their source lines and their costs, which add up to the symbol's hits. */
void listing_finish(struct listing *listing);

/* For a position below the length. */
uint64_t listing_address_at(const struct listing *listing, size_t position);

void listing_free(struct listing *listing);
DEFINE_DROP(listing, listing_free)

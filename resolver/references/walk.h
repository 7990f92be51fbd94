/*
 * walk.h: follows the parts of addresses through a function's registers, where one instruction cannot hold a whole one.
 *
 * Each instruction is visited once, by the first path that reaches it. That is enough, since a compiler completes an
 * address only where all paths bring the same first part.
 */
#pragma once

#include "resolver/references/scan.h"

enum { WALK_REGISTERS = 32, WALK_SLOTS = 64 };

enum held_kind {
	HELD_NOTHING,
	HELD_PAGE,    /* An address without its low bits. */
	HELD_UPPER,   /* The upper bits of a number. */
	HELD_LOWER,   /* Its lower half. */
	HELD_HALVES,  /* Both halves, from two instructions. */
	HELD_LITERAL, /* A word from a literal pool. */
	HELD_ADDRESS,
};

struct held_value {
	enum held_kind kind;
	uint32_t offset, upper_offset; /* Where it comes from in the function. */
	uint64_t number;
};

/* What the registers hold, and behind them the slots of the stack: indices into walk.values. */
struct walk_state {
	uint32_t held[WALK_REGISTERS + WALK_SLOTS];
	uint8_t if_then; /* Thumb's ITSTATE. */
};

struct walk {
	struct field_scan *scan;
	struct walk_state state;
	VECTOR(struct held_value) values; /* The first is nothing. */

	/* The rest is for walk.c. */
	uint32_t slot_keys[WALK_SLOTS];
	size_t slot_count;
	uint32_t *marks; /* For every two bytes. */
	VECTOR(struct walk_path {
		size_t offset;
		struct walk_state state;
	}) paths;
	VECTOR(struct walk_state) at_indirect_jumps;
};

enum step_end {
	STEP_GOES_ON,
	STEP_STOPS,    /* A return, or a jump that is always taken. */
	STEP_INDIRECT, /* A jump through a register or a table. */
};

struct step {
	size_t size;
	enum step_end end;
};

/* Adds the fields of the instruction at an offset, and updates the state. */
typedef struct step step_function(struct walk *walk, size_t offset);
void walk_function(struct field_scan *scan, enum code_mode mode, step_function *step);

/* Adds a jump's field, and goes there later with the present state. */
void walk_jump(struct walk *walk, size_t offset, uint32_t mask, uint64_t target);
/* Adds the field of a load from a literal pool, whose bytes are then not taken for code. */
void walk_literal(struct walk *walk, size_t offset, uint32_t mask, uint64_t target, size_t size);

static inline struct held_value walk_held(const struct walk *walk, unsigned location)
{
	return walk->values.items[walk->state.held[location]];
}

/* For `held`. */
static inline uint32_t walk_new_value(struct walk *walk, struct held_value value)
{
	vector_push(&walk->values, value);
	return (uint32_t)walk->values.count - 1;
}

/* A slot of the stack is known by its base register and its distance from that. */
void walk_spill(struct walk *walk, unsigned base, int64_t distance, uint32_t value);
uint32_t walk_reload(const struct walk *walk, unsigned base, int64_t distance);

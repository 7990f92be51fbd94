/*
 * code.h: what is kept of a hot function so that it can be shown later, on any host and without its binary.
 * Offsets count from the function's start, so a function that only moved packs to the same bytes.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

/* The numbers are stored. */
enum code_mode {
	CODE_DATA,
	CODE_X86_64,
	CODE_I386,
	CODE_AARCH64,
	CODE_ARM,
	CODE_THUMB,
	CODE_RISCV64,
	CODE_MODE_COUNT,
};

/* Bytes in one instruction set, up to the start of the next range. */
struct code_range {
	uint64_t offset;
	enum code_mode mode;
};

/* The function itself, which is frame 0, or one call that was inlined into it. */
struct code_frame {
	uint32_t caller; /* An earlier frame. 0 for frame 0. */
	const char
		*raw_name;   /* As the debug information has it: mangled or plain, without a clone's suffix. Or NULL. */
	uint32_t first_line; /* Where the function is declared, or 0. */
	const char *call_file; /* Where its caller calls it. NULL, with line 0, if unknown. */
	uint32_t call_line, call_column;
	bool is_external; /* It is declared as not static. This is not packed. */
};

/* Where the bytes up to the next entry come from. */
struct code_line {
	uint64_t offset;
	const char *file; /* NULL, with line 0, where the compiler names none. */
	uint32_t line, column;
	uint32_t frame; /* The innermost. 0 if there are no frames. */
};

/* One entry of a switch's jump table: the indirect jump at `offset` may go to `target`. */
struct code_jump {
	uint64_t offset, target;
};

/* A function that this one may call or jump to. */
struct code_target {
	int64_t offset;
	const char *raw_name;
};

/* The numbers are stored. */
enum place_kind {
	PLACE_UNKNOWN,
	PLACE_INSIDE,	    /* `distance` bytes into the function itself. */
	PLACE_NUMBER,	    /* It only looks like an address. */
	PLACE_NAMED,	    /* `distance` bytes into a function or a variable. */
	PLACE_BESIDE,	    /* The same, but in the gap behind it. */
	PLACE_BEHIND_ARRAY, /* The start of a variable, or else the end of an array of `distance` bytes before it. */
	PLACE_UNNAMED,	    /* In a section. `distance` is the offset, unless the contents tell the place. */
	PLACE_CONSTANT,	    /* Read-only `bytes`, which the instruction loads. */
	PLACE_JUMP_TABLE,   /* The cases of a switch, which the contents list. */
	PLACE_KIND_COUNT,
};

/* Two checksums of the read-only data at a place. Zeroed for any other data. */
struct place_contents {
	uint32_t exact;	  /* With what its addresses stand for, and with any data that may belong to it. */
	uint32_t outline; /* Without anything that may be an address. 0 if it is unknown where the data ends. */
};

/* What an address stands for, in terms that stay the same when the program is linked again. */
struct code_place {
	enum place_kind kind;
	const char *raw_name; /* Or NULL. */
	uint64_t distance;
	struct bytes bytes;
	struct place_contents contents;
};

/* The place to which the bits at an offset lead. Jumps and calls have none. */
struct code_reference {
	uint64_t offset;
	struct code_place place;
};

/* An instruction that came already disassembled. */
struct code_text {
	uint64_t offset;
	const char *text;
};

/* Either `bytes` with `ranges`, or `texts`. Each list is in order of offset. A zeroed one is empty. */
struct code {
	struct bytes bytes;
	VECTOR(struct code_range) ranges;
	VECTOR(struct code_target) targets;
	VECTOR(struct code_line) lines;
	VECTOR(struct code_frame) frames; /* Empty if nothing is known of inlining. */
	VECTOR(struct code_jump) jumps;
	VECTOR(struct code_reference) references;
	VECTOR(struct code_text) texts;
	/* The span of a program linked at fixed addresses, whose instructions hold them as plain numbers. */
	uint64_t fixed_start, fixed_end;
};

void code_clear(struct code *code);
#define AUTO_CODE __attribute__((cleanup(code_clear))) struct code

/* The entry that covers an offset, or NULL. */
const struct code_line *code_line_at(const struct code *code, uint64_t offset);
/* The same, but frame 0 and no line where nothing covers it. */
struct code_line code_source_at(const struct code *code, uint64_t offset);
/* Where an inlined call stands in its caller. */
struct code_line code_call_of(const struct code_frame *frame);
/* The line of the function itself that leads to `source`, through any inlined calls. */
struct code_line code_outermost(const struct code *code, struct code_line source);

/* Appends the form that profile_symbol.code holds. */
void code_pack(const struct code *code, struct buffer *out);
/* Fills an empty `out`, which points into `packed`. ERR_INPUT if that is damaged. */
MUST_USE struct error *code_unpack(struct bytes packed, struct code *out);

/* listing.h: a program's instructions, from what `objdump -d -l --no-show-raw-insn` prints. Failures end the process.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct source_line {
	char file[64]; /* Without its folder. */
	long number;
};

struct instruction {
	uint64_t address;
	uint64_t target; /* Of a direct jump or call, or else 0. */
	char mnemonic[16];
	struct source_line line;
};

struct function {
	char name[64];
	const struct instruction *begin, *end;
};

struct listing {
	struct instruction instructions[16384];
	struct function functions[256];
	size_t instruction_count, function_count;
};

void listing_read(const char *path, struct listing *out);
const struct function *listing_function(const struct listing *listing, const char *name);
/* Where `callee` returns to: after the caller's first call of it, or else of a pointer. */
uint64_t return_address(const struct function *caller, const struct function *callee);
/* How many of the function's jumps go back across the instruction. */
int loop_depth(const struct function *function, const struct instruction *instruction);

/* control.h: what an instruction does to the flow of control, read from LLVM's text for it. */
#pragma once

#include "resolver/disasm/disassembler.h"

enum control_kind {
	CONTROL_NEXT,
	CONTROL_PADDING, /* A nop. */
	CONTROL_RELEASE, /* It releases the stack frame, as before a return or a tail call. */
	CONTROL_CALL,
	CONTROL_JUMP,
	CONTROL_INDIRECT_JUMP,
	CONTROL_COMPUTED_JUMP, /* ARM's add or mov to pc, which may lead into a row of branches. */
	CONTROL_BYTE_TABLE,    /* Thumb's tbb and tbh. */
	CONTROL_HALFWORD_TABLE,
	CONTROL_RETURN, /* Or a jump that can only be a tail call. */
	CONTROL_TRAP,
	CONTROL_DATA,
};

struct control {
	enum control_kind kind;
	bool is_conditional;
	bool has_target;
	uint64_t target;
	uint32_t mnemonic; /* A hash of it. */
	uint32_t constant; /* A hash of the mnemonic with its first immediate operand, or 0 if it has none. */
};

struct control control_of(enum code_mode mode, const struct decoded *decoded, uint64_t address);
/* Whether this is the raw name of a well-known function that never returns. */
bool function_never_returns(const char *raw_name);

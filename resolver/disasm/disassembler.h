/* disassembler.h: LLVM's disassembler, loaded on first use. One disassembler is for one thread. */
#pragma once

#include "model/code.h"

/* Completes "... needs". */
#define LLVM_ADVICE "LLVM's library: install libllvm14 or later, or name it in PERFLEDGER_LLVM"

struct disassembler;

/* Loads LLVM ahead of its first use, which takes up to 20 ms. Any thread may call it. */
void disassembler_preload(void);

/* NULL if LLVM is not installed, or lacks that instruction set. */
struct disassembler *disassembler_new(enum code_mode mode);
void disassembler_free(struct disassembler *disassembler);

struct decoded {
	char text[192];
	bool has_target; /* A direct branch or call. */
	uint64_t target;
};

/* The size of the instruction at the start of `bytes`, or 0 if there is none. */
size_t disassemble(struct disassembler *disassembler, struct bytes bytes, uint64_t address, struct decoded *out);
/* Forgets a Thumb IT block that is under way, before decoding goes on elsewhere. Takes NULL. */
void disassembler_reset(struct disassembler *disassembler);

/* decoder.h: reads a function's bytes as instructions and data, from any offset. For one thread at a time. */
#pragma once

#include "resolver/disasm/disassembler.h"

struct decoder;

/* `code` must outlive it, and starts at `address`. NULL if LLVM is not installed, or lacks an instruction set. */
struct decoder *decoder_new(const struct code *code, uint64_t address);
void decoder_free(struct decoder *decoder);
DEFINE_DROP(decoder, decoder_free)

struct code_item {
	size_t size;
	bool is_data;
	struct decoded decoded; /* Unless it is data. */
};

/* What starts at an offset within the code. */
void decoder_read(struct decoder *decoder, size_t offset, struct code_item *out);

struct instruction_start {
	size_t offset;
	enum code_mode mode;
	bool is_guess; /* Unverified, since that would have taken too long. */
};

/*
 * The first instruction at or after `wanted`, given that one starts at `known`. It seldom has to decode more than a few
 * instructions. Decoding may continue from the result.
 */
struct instruction_start decoder_seek(struct decoder *decoder, size_t known, size_t wanted);

/* How many instructions LLVM has decoded since the last rewind, which is most of the time taken. */
size_t decoder_decoded_count(const struct decoder *decoder);
/* Call it before reading from the function's start again. */
void decoder_rewind(struct decoder *decoder);

/* shape.h: an instruction's text without whatever changes when code merely moves. */
#pragma once

#include "model/code.h"

/*
 * Appends the shape. Give a function's instructions in order: *pages carries, from one to the next, the AArch64
 * registers that adrp has set, one bit each.
 */
void shape_write(const struct code *code, const char *text, bool all_numbers_move, uint32_t *pages, struct buffer *out);
/* Whether a literal of `size` bytes is likely an address, or a distance to one. */
bool shape_literal_moves(const struct code *code, uint32_t value, size_t size);
/* A value for *pages in the middle of AArch64 code: the registers that any adrp shortly before `offset` sets. */
uint32_t shape_pages_before(const struct code *code, size_t offset);

/* normal_form.h: an instruction's text without whatever changes when code merely moves. */
#pragma once

#include "model/code.h"

/*
 * Appends the normal form. Give a function's instructions in order: *adrp_registers carries, from one to the next, the
 * AArch64 registers that adrp has set, one bit each.
 */
void normal_form_write(const struct code *code, const char *text, bool all_numbers_move, uint32_t *adrp_registers,
		       struct buffer *out);
/* Whether a literal of `size` bytes is likely an address, or a distance to one. */
bool literal_is_address(const struct code *code, uint32_t value, size_t size);
/*
 * A value for *adrp_registers in the middle of AArch64 code: the registers that any adrp shortly before `offset` sets.
 */
uint32_t adrp_registers_before(const struct code *code, size_t offset);

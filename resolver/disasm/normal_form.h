/* normal_form.h: an instruction's text without whatever changes when code merely moves. */
#pragma once

#include "base/buffer.h"

enum masking {
	MASK_ADDRESSES, /* The numbers that the text itself shows to be addresses, or distances from the instruction. */
	MASK_NUMBERS,
};

/* Appends it. */
void normal_form_write(const char *text, enum masking masking, struct buffer *out);

/* scan.h: what the scanners of the instruction sets share. fields.h is the way in. */
#pragma once

#include <endian.h>

#include "base/cursor.h"
#include "resolver/references/fields.h"

struct field_scan {
	const struct code *code;
	uint64_t address;
	struct address_fields *fields; /* In any order. One at the same offset as a sure one is dropped. */
};

/* With zeros past the function's end. */
static inline uint32_t scan_word(const struct field_scan *scan, size_t offset)
{
	struct bytes bytes = scan->code->bytes;
	uint32_t word = 0;
	if (offset + 4 <= bytes.size)
		memcpy(&word, bytes.data + offset, 4);
	else if (offset < bytes.size)
		memcpy(&word, bytes.data + offset, bytes.size - offset);
	return le32toh(word);
}

static inline size_t range_end(const struct code *code, const struct code_range *range)
{
	return range + 1 < code->ranges.items + code->ranges.count ? (size_t)range[1].offset : code->bytes.size;
}

static inline void scan_add(struct field_scan *scan, size_t offset, uint32_t mask, enum field_role role,
			    uint64_t target)
{
	vector_push(scan->fields, { .offset = (uint32_t)offset, .mask = mask, .role = role, .target = target });
}

/* Adds a number that would be an address in a program linked at fixed addresses, if this is one. Or gives NULL. */
struct address_field *scan_add_number(struct field_scan *scan, size_t offset, uint32_t mask, uint64_t number);

/* False if the bytes are not all instructions. */
bool scan_x86(struct field_scan *scan, enum code_mode mode, size_t start, size_t end);
/* These take all of the function's ranges in their instruction set. */
void scan_aarch64(struct field_scan *scan);
void scan_arm(struct field_scan *scan, enum code_mode mode);
void scan_riscv(struct field_scan *scan);

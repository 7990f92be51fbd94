/* fields.h: which bits of a function's machine code hold addresses, found without a disassembler or the binary. */
#pragma once

#include "model/code.h"

enum field_role {
	FIELD_ADDRESS,
	FIELD_LIMIT,  /* An address that is compared with, and so may lie just behind an array. */
	FIELD_BRANCH, /* Where a direct jump or call goes. */
	FIELD_PAGE,   /* The upper bits of an address. It has no target: the field that completes it has. */
};

/* How much the instruction shows of the data that it uses. */
enum field_access {
	ACCESS_POINTER, /* Nothing: it only makes the address. */
	ACCESS_DIRECT,	/* It reads or writes one value at the target. */
	ACCESS_INDEXED, /* It adds a register, so the array may start behind the target, as in "table[i - 1]". */
};

enum field_doubt {
	SURE_ADDRESS,
	ADDRESS_OR_NUMBER,  /* In a program linked at fixed addresses. */
	DISTANCE_OR_NUMBER, /* It may count from a register that points to the program's data. */
};

struct address_field {
	uint32_t offset, mask; /* Its bits, in the little-endian word at that offset of the function. */
	uint64_t target;       /* 0 if unknown. */
	uint64_t number;       /* What it is if it is no address. */
	uint8_t role, doubt, access;
	bool uses_all_contents;	 /* Its place surely has the data that the function uses, and none other. */
	uint8_t loaded_size;	 /* The bytes that are read at the target into a floating-point or vector register. */
	struct code_place place; /* Unknown, unless it is inside the function or far from the program. */
};
struct address_fields VECTOR_OF(struct address_field);

/* Fills an empty `out`, in order of offset. False if some code could not be read, so that fields may be missing. */
bool address_fields_find(const struct code *code, uint64_t address, struct address_fields *out);

/* From the code's references. */
void address_fields_set_places(const struct code *code, struct address_fields *fields);

/* Clears a field's bits in a copy of `size` bytes of the function, which starts at the offset `start`. */
void address_field_clear(const struct address_field *field, uint8_t *copy, size_t start, size_t size);

/* Whether it may be an address in a program linked at fixed addresses. That seldom changes when the program grows. */
bool number_is_near_program(uint64_t number, const struct code *code);
/* True if it is a number that is not near the program. */
bool address_field_is_far(const struct address_field *field, const struct code *code);

/* Such as 20,000,000 or 0xffffff: far likelier in a program's source than as an address. */
bool number_is_round(uint64_t number);

/*
 * addresses.h: the three numbers that can say where an instruction is. In a simple binary two of them coincide, so
 * that a mix-up would go unseen; as structs, they cannot be mixed. These functions convert them:
 *
 *   runtime address to file offset   map_file_offset()         by the map's start and offset
 *   file offset to ELF address       elf_address_of_offset()   by the segment that holds the offset
 *   runtime address to ELF address   layout_address()          by both of those, or as it is in a fixed program
 *                                    module_elf_address()      by how far the kernel was moved at boot
 *                                    embedded_table_address()  by what simpleperf noted of the file
 */
#pragma once

#include <stdint.h>

/* In the memory of the process or kernel that was sampled. */
struct runtime_address {
	uint64_t value;
};

/* From the start of a binary's file. */
struct file_offset {
	uint64_t value;
};

/*
 * A virtual address as the binary's symbols give it, and as objdump prints it. Where the symbols come from kallsyms,
 * a JIT map or simpleperf's tables, it is an address as that list gives it.
 */
struct elf_address {
	uint64_t value;
};

static inline struct elf_address elf_address_plus(struct elf_address address, uint64_t bytes)
{
	return (struct elf_address){ address.value + bytes };
}

/* Wraps around if `address` is below `start`, so that one comparison with a size checks both ends of a range. */
static inline uint64_t elf_address_distance(struct elf_address start, struct elf_address address)
{
	return address.value - start.value;
}

/* A distance that an instruction or a table holds in its lowest `bits`. */
static inline int64_t sign_extend(uint32_t value, int bits)
{
	int64_t sign = (int64_t)1 << (bits - 1);
	return ((int64_t)(value & (2 * sign - 1)) ^ sign) - sign;
}

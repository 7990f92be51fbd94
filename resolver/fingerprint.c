/*
 * fingerprint.c: checksums of a function and of a binary that stay the same when it is only linked again.
 *
 * The bits of a function that hold an address are cleared, and what the address stands for is summed in their place: a
 * function's name, or a section's name and an offset. An address that is not recognised stays as it is, so it can only
 * make equal code look different.
 */
#include <endian.h>
#include <stdatomic.h>
#include <zlib.h>

#include "model/identity.h"
#include "resolver/disasm/x86_layout.h"
#include "resolver/function_code.h"

/* So much of a constant counts as part of the code that refers to it. */
enum { CONSTANT_BYTES = 8 };

struct function_scan {
	struct image *image;
	const struct symbol *symbol;
	struct bytes bytes;
	struct buffer outline; /* The bytes without their addresses, followed by the names of the functions called. */
	struct buffer places;  /* The rest of what the addresses stand for. */
};

static void function_scan_clear(struct function_scan *scan)
{
	buffer_clear(&scan->outline);
	buffer_clear(&scan->places);
}

static struct bytes bytes_from(const struct function_scan *scan, size_t offset)
{
	return (struct bytes){ scan->bytes.data + offset, scan->bytes.size - offset };
}

static uint32_t word_at(const struct function_scan *scan, size_t offset)
{
	return le32toh(load_u32(scan->bytes.data + offset, false));
}

static void clear_bits(struct function_scan *scan, size_t offset, uint32_t mask)
{
	for (; mask; mask >>= 8)
		scan->outline.data[offset++] &= (uint8_t)~mask;
}

static const struct elf_section *section_at(const struct elf_file *file, struct elf_address address)
{
	vector_for_each(section, &file->sections)
		if ((section->header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    elf_address_distance(elf_section_address(section), address) < section->header.sh_size)
			return section;
	return NULL;
}

static void add_data_place(struct function_scan *scan, const struct elf_section *section, struct elf_address address)
{
	uint64_t offset = elf_address_distance(elf_section_address(section), address);
	buffer_add_text(&scan->places, section->name);
	buffer_add_varint(&scan->places, offset);
	if (!(section->header.sh_flags & SHF_WRITE) && offset < section->bytes.size)
		buffer_add(&scan->places, section->bytes.data + offset,
			   MIN(CONSTANT_BYTES, section->bytes.size - (size_t)offset));
}

/* `sure` takes what belongs to the outline if the target is known to be an address. */
static void add_place(struct function_scan *scan, uint64_t target, struct buffer *sure)
{
	struct elf_address address = { target };
	struct symbol function = *scan->symbol;
	if (elf_address_distance(function.address, address) < function.size) {
		buffer_add_varint(sure, elf_address_distance(function.address, address));
		return;
	}
	const struct elf_section *section = section_at(scan->image->binary, address);
	if (!section) {
		buffer_add_varint(&scan->places, target);
	} else if (section->header.sh_flags & SHF_EXECINSTR && image_find(scan->image, address, &function)) {
		symbol_identity(function.name, sure);
		buffer_add_text(&scan->places, function.name);
		buffer_add_varint(&scan->places, elf_address_distance(function.address, address));
	} else {
		add_data_place(scan, section, address);
	}
}

/* `mask` has the bits, of the little-endian word at `offset`, that lead to the target. */
static void replace_address(struct function_scan *scan, size_t offset, uint32_t mask, uint64_t target)
{
	clear_bits(scan, offset, mask);
	add_place(scan, target, &scan->outline);
}

/* The same for bits that may as well be a plain number. */
static void replace_possible_address(struct function_scan *scan, size_t offset, uint32_t mask, uint64_t target)
{
	clear_bits(scan, offset, mask);
	add_place(scan, target, &scan->places);
}

/* In a program linked at fixed addresses, any number may be one. */
static void scan_number(struct function_scan *scan, size_t offset)
{
	const struct elf_file *file = scan->image->binary;
	uint32_t number = word_at(scan, offset);
	if (file->header.e_type == ET_EXEC && section_at(file, (struct elf_address){ number }))
		replace_possible_address(scan, offset, UINT32_MAX, number);
}

static void scan_x86_field(struct function_scan *scan, size_t start, size_t length, struct x86_field field)
{
	size_t offset = start + field.offset;
	uint64_t end = scan->symbol->address.value + start + length;
	if (field.is_relative && field.size == 1)
		replace_address(scan, offset, UINT8_MAX, end + (uint64_t)sign_extend(scan->bytes.data[offset], 8));
	else if (field.is_relative)
		replace_address(scan, offset, UINT32_MAX, end + (uint64_t)sign_extend(word_at(scan, offset), 32));
	else if (field.size >= 4)
		scan_number(scan, offset);
}

static bool scan_x86_64(struct function_scan *scan, size_t at, size_t end)
{
	for (struct x86_layout layout; at < end; at += layout.length) {
		if (!x86_layout_of(bytes_from(scan, at), &layout))
			return false;
		scan_x86_field(scan, at, layout.length, layout.displacement);
		scan_x86_field(scan, at, layout.length, layout.immediate);
	}
	return true;
}

/* For an add, a load or a store with a 12-bit immediate: how far that is shifted to give bytes. Otherwise -1. */
static int aarch64_offset_shift(uint32_t word)
{
	if ((word & 0xffc00000) == 0x91000000)
		return 0;
	if ((word & 0x3b000000) != 0x39000000)
		return -1;
	return (word & 0x04800000) == 0x04800000 ? 4 : (int)(word >> 30);
}

static bool is_adrp(uint32_t word)
{
	return (word & 0x9f000000) == 0x90000000;
}

/* Whether it computes or loads a value into the general register in its lowest five bits. */
static bool aarch64_sets_register(uint32_t word)
{
	bool is_load = (word & 0x0e000000) == 0x08000000 && word & 0x00400000;
	return is_load || (word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000;
}

/*
 * Data is reached by an adrp, which puts its page in a register, and by a later instruction, which adds the offset
 * within the page. Branches are not followed, so a register that ever holds a page may hold one anywhere.
 */
static void scan_aarch64(struct function_scan *scan, size_t start, size_t end)
{
	enum { OFFSET_BITS = 0x003ffc00, ADR_BITS = 0x60ffffe0, BRANCH_BITS = 0x03ffffff, NEAR_BITS = 0x00ffffe0 };
	uint32_t ever_pages = 0;
	for (size_t at = start; at + 4 <= end; at += 4)
		ever_pages |= (uint32_t)is_adrp(word_at(scan, at)) << (word_at(scan, at) & 31);
	uint64_t pages[32] = { 0 };
	for (size_t at = start; at + 4 <= end; at += 4) {
		uint32_t word = word_at(scan, at), base = word >> 5 & 31;
		uint64_t address = scan->symbol->address.value + at, target;
		uint64_t distance = (uint64_t)sign_extend((word >> 3 & ~3U) | (word >> 29 & 3), 21);
		int shift = aarch64_offset_shift(word);
		if (possible_target(CODE_AARCH64, bytes_from(scan, at), address, &target))
			replace_address(scan, at, BRANCH_BITS, target);
		else if (is_adrp(word))
			clear_bits(scan, at, ADR_BITS);
		else if ((word & 0x9f000000) == 0x10000000) /* adr */
			replace_address(scan, at, ADR_BITS, address + distance);
		else if ((word & 0x3b000000) == 0x18000000) /* The load of a literal. */
			replace_address(scan, at, NEAR_BITS, address + (distance & ~UINT64_C(3)));
		else if (shift >= 0 && ever_pages >> base & 1)
			replace_possible_address(scan, at, OFFSET_BITS,
						 pages[base] + ((word & OFFSET_BITS) >> 10 << shift));
		if (aarch64_sets_register(word))
			pages[word & 31] = is_adrp(word) ? (address & ~UINT64_C(0xfff)) + (distance << 12) : 0;
	}
}

/* Only calls and long jumps. A Thumb instruction has four bytes if it starts with the bits 11101, 11110 or 11111. */
static void scan_arm(struct function_scan *scan, enum code_mode mode, size_t at, size_t end)
{
	for (; at + 4 <= end; at += mode == CODE_ARM || scan->bytes.data[at + 1] >= 0xe8 ? 4 : 2) {
		uint64_t target;
		if (possible_target(mode, bytes_from(scan, at), scan->symbol->address.value + at, &target))
			replace_address(scan, at, mode == CODE_ARM ? 0x00ffffff : 0x2fff07ff, target);
	}
}

/* False if the range may hold addresses that were not found. */
static bool scan_range(struct function_scan *scan, enum code_mode mode, size_t at, size_t end)
{
	switch (mode) {
	case CODE_X86_64:
		return scan_x86_64(scan, at, end);
	case CODE_AARCH64:
		scan_aarch64(scan, at, end);
		return true;
	case CODE_ARM:
	case CODE_THUMB:
		scan_arm(scan, mode, at, end);
		return false;
	case CODE_DATA:
		for (; at + 4 <= end; at += 4)
			scan_number(scan, at);
		return false;
	default:
		return false;
	}
}

/* Never 0, which stands for an unknown one. */
static uint32_t checksum_after(uint32_t before, struct bytes bytes)
{
	return bytes.size ? (uint32_t)crc32_z(before, bytes.data, bytes.size) ?: 1 : before;
}

struct fingerprint module_fingerprint(const struct module *module, const struct symbol *symbol)
{
	AUTO_CODE code = { 0 };
	if (!function_code_load(module_image(module), symbol, &code))
		return (struct fingerprint){ 0 };
	__attribute__((cleanup(function_scan_clear))) struct function_scan scan = { .image = module_image(module),
										    .symbol = symbol,
										    .bytes = code.bytes };
	buffer_add(&scan.outline, code.bytes.data, code.bytes.size);
	bool found_all = true;
	for (size_t i = 0; i < code.ranges.count; i++) {
		const struct code_range *range = &code.ranges.items[i];
		size_t end = i + 1 < code.ranges.count ? (size_t)range[1].offset : code.bytes.size;
		found_all &= scan_range(&scan, range->mode, (size_t)range->offset, end);
	}
	uint32_t outline = checksum_after(0, buffer_bytes(&scan.outline));
	return (struct fingerprint){ .exact = checksum_after(outline, buffer_bytes(&scan.places)),
				     .outline = found_all ? outline : (uint32_t)code.bytes.size };
}

uint32_t module_checksum(const struct module *module)
{
	struct image *image = module_image(module);
	if (!image || !elf_has_code(image->binary))
		return 0;
	uint32_t checksum = atomic_load(&image->checksum);
	if (checksum)
		return checksum;
	vector_for_each(section, &image->binary->sections)
		if (section->header.sh_flags & SHF_ALLOC && section->header.sh_type != SHT_NOTE)
			checksum = checksum_after(checksum, section->bytes);
	atomic_store(&image->checksum, checksum);
	return checksum;
}

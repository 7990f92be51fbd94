#include "resolver/function_code.h"

#include "resolver/fingerprint.h"
#include "resolver/jump_tables.h"
#include "resolver/references/places.h"
#include "resolver/symbols/dwarf_file.h"

enum { LARGEST_FUNCTION = 4 << 20 };

static enum code_mode mode_at_start(struct image *image, struct elf_address address)
{
	const struct symtab_entry *entry = image_entry_at(image, address);
	switch (image->binary->header.e_machine) {
	case EM_X86_64:
		return CODE_X86_64;
	case EM_386:
		return CODE_I386;
	case EM_AARCH64:
		return CODE_AARCH64;
	case EM_ARM:
		return entry && entry->tag ? CODE_THUMB : CODE_ARM;
	case EM_RISCV:
		return image->binary->is_64 ? CODE_RISCV64 : CODE_DATA;
	default:
		return CODE_DATA;
	}
}

static void add_ranges(struct image *image, const struct symbol *symbol, struct code *code)
{
	vector_push(&code->ranges, (struct code_range){ .offset = 0, .mode = mode_at_start(image, symbol->address) });
	size_t low = count_before(image->mapping_symbols.count, i,
				  image->mapping_symbols.items[i].address.value < symbol->address.value);
	for (; low < image->mapping_symbols.count; low++) {
		const struct mapping_symbol *next = &image->mapping_symbols.items[low];
		struct code_range range = { .offset = elf_address_distance(symbol->address, next->address),
					    .mode = next->mode };
		if (range.offset >= symbol->size)
			break;
		struct code_range *last = &code->ranges.items[code->ranges.count - 1];
		if (last->offset == range.offset)
			*last = range;
		else if (last->mode != range.mode)
			vector_push(&code->ranges, range);
	}
}

/* bl, blx and b.w. A blx lands on a multiple of four. */
static bool thumb_target(uint32_t word, uint64_t address, uint64_t *target)
{
	uint32_t first = word & 0xffff, second = word >> 16, sign = first >> 10 & 1;
	if ((first & 0xf800) != 0xf000 || !(second & 0x8000) || !(second & 0x5000))
		return false;
	uint32_t distance = sign << 24 | !((second >> 13 & 1) ^ sign) << 23 | !((second >> 11 & 1) ^ sign) << 22 |
			    (first & 0x3ff) << 12 | (second & 0x7ff) << 1;
	*target = ((address + 4) & (second & 0x1000 ? ~0ULL : ~3ULL)) + (uint64_t)sign_extend(distance, 25);
	return true;
}

bool possible_target(enum code_mode mode, struct bytes rest, uint64_t address, uint64_t *target)
{
	uint32_t word = le32toh(load_u32(rest.data, false));
	switch (mode) {
	case CODE_X86_64:
	case CODE_I386: {
		size_t opcode_size = (word & 0xfe) == 0xe8 ? 1 : (word & 0xf0ff) == 0x800f ? 2 : 0;
		if (!opcode_size || rest.size < opcode_size + 4)
			return false;
		*target = address + opcode_size + 4 +
			  (uint64_t)sign_extend(le32toh(load_u32(rest.data + opcode_size, false)), 32);
		return true;
	}
	case CODE_AARCH64:
		*target = address + (uint64_t)sign_extend(word, 26) * 4;
		return address % 4 == 0 && (word & 0x7c000000) == 0x14000000;
	case CODE_ARM:
		*target = address + 8 + (uint64_t)sign_extend(word, 24) * 4 + (word >> 24 == 0xfb ? 2 : 0);
		return address % 4 == 0 && (word & 0x0e000000) == 0x0a000000;
	case CODE_THUMB:
		return address % 2 == 0 && thumb_target(word, address, target);
	default:
		return false;
	}
}

static int compare_targets(const void *left, const void *right)
{
	return COMPARE(((const struct code_target *)left)->offset, ((const struct code_target *)right)->offset);
}

/* Tries every offset, so that no disassembler need be loaded. A false target does no harm: it is never looked up. */
static void add_targets(struct image *image, const struct symbol *symbol, struct code *code)
{
	const struct code_range *range = code->ranges.items, *last = range + code->ranges.count - 1;
	for (size_t at = 0; at + 4 <= code->bytes.size; at++) {
		struct elf_address target;
		while (range < last && range[1].offset <= at)
			range++;
		struct bytes rest = { code->bytes.data + at, code->bytes.size - at };
		if (!possible_target(range->mode, rest, symbol->address.value + at, &target.value))
			continue;
		uint64_t distance = elf_address_distance(symbol->address, target);
		if (distance < symbol->size)
			continue;
		struct symbol found;
		/* ARM callers enter a stub behind its Thumb prefix. */
		if (image_find(image, target, &found) &&
		    (found.address.value == target.value || text_ends_with(found.name, "@plt")))
			vector_push(&code->targets,
				    (struct code_target){ .offset = (int64_t)distance, .raw_name = found.name });
	}
	vector_sort(&code->targets, compare_targets);
	size_t kept = 0;
	vector_for_each(target, &code->targets)
		if (!kept || code->targets.items[kept - 1].offset != target->offset)
			code->targets.items[kept++] = *target;
	code->targets.count = kept;
}

static void add_source(struct image *image, const struct symbol *symbol, struct code *code)
{
	pthread_mutex_lock(&image->lock);
	dwarf_file_source(image_dwarf(image), symbol->address, symbol->name, code);
	pthread_mutex_unlock(&image->lock);
}

static void set_fixed_span(const struct elf_file *binary, struct code *code)
{
	if (binary->header.e_type != ET_EXEC || !binary->segments.count)
		return;
	const GElf_Phdr *last = &binary->segments.items[binary->segments.count - 1];
	/* Rounded, so that the packed code stays the same when other functions grow a little. */
	code->fixed_start = binary->segments.items[0].p_vaddr;
	code->fixed_end = (last->p_vaddr + last->p_memsz) | 0xffff;
}

/* Empty unless the binary holds all of the function, and it is small enough to keep. */
static struct bytes bytes_of_function(const struct image *image, const struct symbol *symbol)
{
	if (!image || !elf_has_code(image->binary) || symbol->size > LARGEST_FUNCTION)
		return (struct bytes){ 0 };
	struct bytes bytes = elf_bytes_at(image->binary, symbol->address);
	bytes.size = bytes.size < symbol->size ? 0 : (size_t)symbol->size;
	return bytes;
}

bool function_code_load(struct image *image, const struct symbol *symbol, struct code *code)
{
	code->bytes = bytes_of_function(image, symbol);
	if (!code->bytes.size)
		return false;
	add_ranges(image, symbol, code);
	set_fixed_span(image->binary, code);
	return true;
}

void module_read_code(const struct module *module, const struct symbol *symbol, struct code_wanted wanted)
{
	struct image *image = module_image(module);
	AUTO_CODE code = { 0 };
	if (!function_code_load(image, symbol, &code))
		return;
	if (wanted.fingerprint || wanted.with_references) {
		AUTO_VECTOR struct address_fields fields = { 0 };
		bool found_all = address_fields_find(&code, symbol->address.value, &fields);
		places_describe(image, symbol, &code, &fields);
		if (wanted.fingerprint)
			*wanted.fingerprint = fingerprint_of(&code, &fields, found_all);
		if (wanted.with_references)
			places_keep(&fields, &code);
	}
	if (!wanted.packed)
		return;
	add_targets(image, symbol, &code);
	add_source(image, symbol, &code);
	jump_tables_read(image, symbol, &code);
	code_pack(&code, wanted.packed);
}

void module_find_code_files(const struct module *module, const struct symbol *symbol)
{
	struct image *image = module_image(module);
	if (!bytes_of_function(image, symbol).size)
		return;
	pthread_mutex_lock(&image->lock);
	image_dwarf(image);
	pthread_mutex_unlock(&image->lock);
}

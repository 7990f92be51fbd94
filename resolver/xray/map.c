#include "resolver/xray/map.h"

#include "resolver/symbols/elf_file.h"

/* An entry is four words: the sled's address, the function's, then bytes for the kind, "always" and the version. */
enum { WORDS_IN_ENTRY = 4, FIRST_RELATIVE_VERSION = 2 };

struct words VECTOR_OF(uint64_t);

struct relocation_types {
	uint16_t machine;
	uint32_t relative, absolute;
};

static const struct relocation_types relocation_types[] = {
	{ EM_X86_64, R_X86_64_RELATIVE, R_X86_64_64 },
	{ EM_AARCH64, R_AARCH64_RELATIVE, R_AARCH64_ABS64 },
	{ EM_ARM, R_ARM_RELATIVE, R_ARM_ABS32 },
};

static const struct relocation_types *types_for(const struct elf_file *file)
{
	for (size_t i = 0; i < COUNT_OF(relocation_types); i++)
		if (relocation_types[i].machine == file->header.e_machine)
			return &relocation_types[i];
	return NULL;
}

static size_t word_size(const struct elf_file *file)
{
	return file->is_64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

/*
 * Applies the map's relocations for a load address of 0. Older sleds of a PIE or library hold no address without them.
 */
static void relocate(const struct elf_file *file, const struct elf_section *table, struct elf_address start,
		     struct words *words)
{
	const struct relocation_types *types = types_for(file);
	const struct elf_section *symbols = elf_section_numbered(file, table->header.sh_link);
	struct elf_relocation relocation;
	for (size_t i = 0; elf_relocation_at(file, table, i, &relocation); i++) {
		uint64_t word = elf_address_distance(start, relocation.address) / word_size(file);
		struct elf_symbol symbol;
		if (relocation.address.value < start.value || word >= words->count)
			continue;
		if (relocation.type == types->relative)
			words->items[word] = (uint64_t)relocation.addend;
		else if (relocation.type == types->absolute && elf_symbol_at(file, symbols, relocation.symbol, &symbol))
			words->items[word] = symbol.value + (uint64_t)relocation.addend;
	}
}

static void load_words(const struct elf_file *file, const struct elf_section *section, struct words *words)
{
	for (size_t at = 0; at < section->bytes.size; at += word_size(file)) {
		const uint8_t *word = section->bytes.data + at;
		vector_push(words, file->is_64 ? load_u64(word, file->swap) : load_u32(word, file->swap));
	}
	/* Tables that --emit-relocs leaves are not loaded: the linker has applied those already. */
	vector_for_each(table, &file->sections)
		if (table->header.sh_flags & SHF_ALLOC)
			relocate(file, table, elf_section_address(section), words);
}

static struct error *check_section(const struct elf_file *file, const struct elf_section *section)
{
	if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
		return error_new(ERR_INPUT, "it is not a linked program or library");
	if (!types_for(file))
		return error_new(ERR_INPUT, "XRay maps are read for ARM, AArch64 and x86-64 only");
	if (!section || !section->bytes.size)
		return error_new(ERR_INPUT, "it has no XRay instrumentation map: compile it with -fxray-instrument");
	if (section->bytes.size % (WORDS_IN_ENTRY * word_size(file)))
		return error_new(ERR_INPUT, "its XRay instrumentation map ends in the middle of an entry");
	return NULL;
}

static struct xray_sled decode(const struct elf_file *file, const struct elf_section *section,
			       const struct words *words, size_t word)
{
	size_t size = word_size(file);
	const uint8_t *tail = section->bytes.data + (word + 2) * size;
	struct xray_sled sled = {
		.address = { words->items[word] },
		.function = { words->items[word + 1] },
		.kind = tail[0],
		.always = tail[1] != 0,
		.version = tail[2],
	};
	if (sled.version >= FIRST_RELATIVE_VERSION) {
		sled.address.value += section->header.sh_addr + word * size;
		sled.function.value += section->header.sh_addr + (word + 1) * size;
	}
	if (!file->is_64) {
		sled.address.value &= UINT32_MAX;
		sled.function.value &= UINT32_MAX;
	}
	return sled;
}

struct error *xray_map_read(const struct elf_file *file, struct xray_map *out)
{
	const struct elf_section *section = elf_section_named(file, "xray_instr_map");
	TRY(check_section(file, section));
	AUTO_VECTOR struct words words = { 0 };
	load_words(file, section, &words);

	AUTO_VECTOR struct xray_map map = { 0 };
	struct xray_sled last = { 0 };
	for (size_t word = 0; word < words.count; word += WORDS_IN_ENTRY) {
		struct xray_sled sled = decode(file, section, &words, word);
		if (sled.kind > SLED_TYPED_EVENT)
			return error_new(ERR_INPUT, "its XRay sled %zu is of the unknown kind %u", map.count,
					 sled.kind);
		sled.id = last.id + (!last.id || sled.function.value != last.function.value);
		vector_push(&map, last = sled);
	}
	*out = map;
	map.items = NULL;
	return NULL;
}

struct location xray_sled_locate(const struct module *module, const struct xray_sled *sled)
{
	const struct elf_file *file = module_elf(module);
	if (!file || !elf_bytes_at(file, sled->function).size)
		return (struct location){ .reason = UNRESOLVED_NO_SYMBOL };
	struct location found;
	module_locate(module, sled->function, &found);
	return found;
}

#include "resolver/symbols/data_names.h"

#include "base/radix.h"
#include "base/text.h"

#define RELOCATED_CONSTANTS ".data.rel.ro"

bool section_is_offset_table(const struct elf_section *section)
{
	return text_equal(section->name, ".got") || text_equal(section->name, ".got.plt");
}

bool section_is_relocated_constants(const struct elf_section *section)
{
	return text_equal(section->name, RELOCATED_CONSTANTS);
}

/* The mapping symbol "$d", to which clang adds a number before version 19. */
static bool is_start_of_input_data(const struct elf_file *file, const struct elf_symbol *symbol)
{
	const struct elf_section *home = elf_section_numbered(file, symbol->section);
	return symbol->type == STT_NOTYPE && home && !(home->header.sh_flags & SHF_EXECINSTR) &&
	       (text_equal(symbol->name, "$d") || text_after(symbol->name, "$d."));
}

static void read_variables(const struct elf_file *file, const struct elf_section *table, uint64_t shift,
			   struct data_names *names)
{
	struct elf_symbol symbol;
	uint32_t source = SOURCE_GLOBAL;
	for (size_t i = 1; elf_symbol_at(file, table, i, &symbol); i++) {
		if (symbol.type == STT_FILE)
			source = symtab_add_source(names->variables, symbol.name);
		if (symbol.section == SHN_UNDEF)
			continue;
		if (symbol.type == STT_OBJECT && symbol.size && symbol.section < SHN_LORESERVE)
			*symtab_add(names->variables) =
				(struct symtab_entry){ .name = symbol.name,
						       .address = { symbol.value + shift },
						       .size = symbol.size,
						       .source = symbol.binding == STB_LOCAL ? source : SOURCE_GLOBAL };
		else if (is_start_of_input_data(file, &symbol))
			vector_push(&names->inputs,
				    { .address = symbol.value + shift, .may_be_from_gcc = !symbol.name[2] });
		else if (!symbol.size && symbol.type != STT_FUNC && text_equal(symbol.name, "_GLOBAL_OFFSET_TABLE_"))
			names->table_address = symbol.value + shift;
	}
}

static bool is_within(const struct elf_section *section, struct elf_address address)
{
	return section && elf_address_distance(elf_section_address(section), address) < section->header.sh_size;
}

static bool holds_packed_relocations(const struct elf_section *section)
{
	enum { RELR = 19, ANDROID_REL = 0x60000001, ANDROID_RELA = 0x60000002, ANDROID_RELR = 0x6fffff00 };
	uint32_t type = section->header.sh_type;
	return type == RELR || type == ANDROID_REL || type == ANDROID_RELA || type == ANDROID_RELR;
}

static void add_slot(const struct elf_file *binary, const struct elf_section *symbols,
		     const struct elf_relocation *relocation, struct data_names *names)
{
	struct table_slot slot = { .address = relocation->address.value, .target = (uint64_t)relocation->addend };
	struct elf_symbol symbol;
	if (relocation->symbol && elf_symbol_at(binary, symbols, relocation->symbol, &symbol)) {
		slot.name = symbol.name;
		slot.target = symbol.section == SHN_UNDEF || symbol.type == STT_TLS ? 0 : slot.target + symbol.value;
	}
	vector_push(&names->slots, slot);
}

static void read_slots(const struct elf_file *binary, struct data_names *names)
{
	const struct elf_section *table = elf_section_named(binary, ".got");
	const struct elf_section *constants = elf_section_named(binary, RELOCATED_CONSTANTS);
	vector_for_each(section, &binary->sections) {
		const struct elf_section *symbols = elf_section_numbered(binary, section->header.sh_link);
		struct elf_relocation relocation;
		names->has_packed_relocations |= holds_packed_relocations(section);
		for (size_t i = 0;
		     section->header.sh_flags & SHF_ALLOC && elf_relocation_at(binary, section, i, &relocation); i++)
			if (is_within(table, relocation.address) || is_within(constants, relocation.address))
				add_slot(binary, symbols, &relocation, names);
	}
}

static uint64_t address_of(const void *slot)
{
	return ((const struct table_slot *)slot)->address;
}

static uint64_t address_of_input(const void *input)
{
	return ((const struct input_section *)input)->address;
}

struct data_names *data_names_read(const struct elf_file *binary, const struct elf_file *with_symbols, uint64_t shift)
{
	struct data_names *names = NEW(struct data_names);
	names->variables = symtab_new(0);
	const struct elf_section *full = elf_section_of_type(with_symbols, SHT_SYMTAB);
	read_variables(full ? with_symbols : binary, full ?: elf_section_of_type(binary, SHT_DYNSYM), full ? shift : 0,
		       names);
	symtab_finish(names->variables);
	vector_sort_by(&names->inputs, address_of_input);
	read_slots(binary, names);
	vector_sort_by(&names->slots, address_of);
	return names;
}

void data_names_free(struct data_names *names)
{
	if (!names)
		return;
	symtab_free(names->variables);
	vector_clear(&names->slots);
	vector_clear(&names->inputs);
	free(names);
}

static int compare_slot(const void *address, const void *slot)
{
	return COMPARE(*(const uint64_t *)address, address_of(slot));
}

const struct table_slot *data_names_slot(const struct data_names *names, uint64_t address)
{
	return names->slots.count ? bsearch(&address, names->slots.items, names->slots.count,
					    sizeof *names->slots.items, compare_slot)
				  : NULL;
}

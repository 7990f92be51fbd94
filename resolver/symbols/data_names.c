#include "resolver/symbols/data_names.h"

#include "base/radix.h"
#include "base/text.h"

bool section_is_offset_table(const struct elf_section *section)
{
	return text_equal(section->name, ".got") || text_equal(section->name, ".got.plt");
}

static void read_variables(const struct elf_file *file, const struct elf_section *table, uint64_t shift,
			   struct data_names *names)
{
	struct elf_symbol symbol;
	for (size_t i = 1; elf_symbol_at(file, table, i, &symbol); i++) {
		if (symbol.section == SHN_UNDEF)
			continue;
		if (symbol.type == STT_OBJECT && symbol.size && symbol.section < SHN_LORESERVE)
			symtab_add(names->variables, (struct symtab_entry){ .name = symbol.name,
									    .address = { symbol.value + shift },
									    .size = symbol.size });
		else if (!symbol.size && symbol.type != STT_FUNC && text_equal(symbol.name, "_GLOBAL_OFFSET_TABLE_"))
			names->table_address = symbol.value + shift;
	}
}

static void read_slots(const struct elf_file *binary, const struct elf_section *table, struct data_names *names)
{
	vector_for_each(section, &binary->sections) {
		const struct elf_section *symbols = elf_section_numbered(binary, section->header.sh_link);
		struct elf_relocation relocation;
		for (size_t i = 0;
		     section->header.sh_flags & SHF_ALLOC && elf_relocation_at(binary, section, i, &relocation); i++) {
			if (elf_address_distance(elf_section_address(table), relocation.address) >=
			    table->header.sh_size)
				continue;
			struct elf_symbol symbol;
			bool is_named = relocation.symbol && elf_symbol_at(binary, symbols, relocation.symbol, &symbol);
			vector_push(&names->slots, { .address = relocation.address.value,
						     .name = is_named ? symbol.name : NULL,
						     .target = (uint64_t)relocation.addend });
		}
	}
}

static uint64_t address_of(const void *slot)
{
	return ((const struct table_slot *)slot)->address;
}

struct data_names *data_names_read(const struct elf_file *binary, const struct elf_file *with_symbols, uint64_t shift)
{
	struct data_names *names = NEW(struct data_names);
	names->variables = symtab_new(0);
	const struct elf_section *full = elf_section_of_type(with_symbols, SHT_SYMTAB);
	read_variables(full ? with_symbols : binary, full ?: elf_section_of_type(binary, SHT_DYNSYM), full ? shift : 0,
		       names);
	symtab_finish(names->variables);
	const struct elf_section *table = elf_section_named(binary, ".got");
	if (table)
		read_slots(binary, table, names);
	vector_sort_by(&names->slots, address_of);
	return names;
}

void data_names_free(struct data_names *names)
{
	if (!names)
		return;
	symtab_free(names->variables);
	vector_clear(&names->slots);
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

#include "resolver/references/binary_data.h"

const struct elf_section *section_at(const struct elf_file *file, uint64_t address)
{
	vector_for_each(section, &file->sections)
		if ((section->header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    address - section->header.sh_addr < section->header.sh_size)
			return section;
	return NULL;
}

struct bytes constant_bytes(const struct elf_section *section, uint64_t address)
{
	uint64_t offset = address - section->header.sh_addr;
	if (offset >= section->bytes.size ||
	    (section->header.sh_flags & SHF_WRITE && !section_is_relocated_constants(section)))
		return (struct bytes){ 0 };
	return (struct bytes){ section->bytes.data + offset, section->bytes.size - (size_t)offset };
}

bool variable_at(struct image *image, uint64_t address, struct symbol *out)
{
	return symtab_find(image_data_names(image)->variables, (struct elf_address){ address }, out);
}

struct code_place place_in(enum place_kind kind, const struct symbol *symbol, uint64_t target)
{
	return (struct code_place){ .kind = kind,
				    .raw_name = symbol->name,
				    .distance = target - symbol->address.value };
}

bool named_place(struct image *image, const struct elf_section *section, uint64_t target, struct code_place *out)
{
	struct symbol symbol;
	bool is_found = (section->header.sh_flags & SHF_EXECINSTR &&
			 image_find(image, (struct elf_address){ target }, &symbol)) ||
			variable_at(image, target, &symbol);
	if (is_found)
		*out = place_in(PLACE_NAMED, &symbol, target);
	return is_found;
}

size_t text_size(struct bytes bytes)
{
	size_t size = MIN(bytes.size, LONGEST_UNNAMED), continuations = 0;
	for (size_t at = 0; at < size; at++) {
		uint8_t byte = bytes.data[at];
		if (((byte & 0xc0) == 0x80) != (continuations > 0))
			return 0;
		if (!byte)
			return at + 1;
		if (byte > 0xf4 || (byte < ' ' && !strchr("\t\n\r\033", byte)))
			return 0;
		continuations =
			continuations ? continuations - 1 : (size_t)(byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
	}
	return size;
}

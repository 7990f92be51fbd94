#include "resolver/references/distant_tables.h"

#include "resolver/references/data_sums.h"
#include "resolver/references/extents.h"

/* A variable of up to this size is a single number, such as glibc's _IO_stdin_used in front of a program's texts. */
enum { SINGLE_NUMBER = 4 };

/* A table that some code points into is taken to be that code's. */
static uint32_t add_if_unclaimed(const struct describer *describer, uint32_t checksum, const struct symbol *variable)
{
	uint64_t start = variable->address.value;
	const struct elf_section *section = section_at(describer->image->binary, start);
	size_t room = section ? constant_bytes(section, start).size : 0;
	struct extent table = { section, start, start + MIN(variable->size, room) };
	if (table.end - start <= SINGLE_NUMBER || extent_is_referred_to(describer, table))
		return checksum;
	return checksum_join(checksum, data_sum(describer, table).exact);
}

bool is_in_front_of_constants(const struct elf_file *binary, struct data_use use)
{
	const struct elf_section *constants =
		use.access == ACCESS_INDEXED ? elf_section_named(binary, ".rodata") : NULL;
	return constants && use.address < constants->header.sh_addr;
}

uint32_t distant_tables_sum(const struct describer *describer, struct data_use use)
{
	struct image *image = describer->image;
	if (is_in_front_of_constants(image->binary, use))
		return checksum_join(0,
				     data_sum(describer, extent_of(elf_section_named(image->binary, ".rodata"))).exact);
	struct symbol own, other;
	bool is_start = variable_at(image, use.address, &own) && own.address.value == use.address;
	/* An anchor covers the tables of its file, and what lies in front of it is another file's. */
	if (use.access == ACCESS_DIRECT || (use.may_be_anchor && is_start))
		return 0;
	uint32_t checksum = 0;
	if (variable_at(image, use.address - 1, &other) && other.address.value + other.size == use.address)
		checksum = add_if_unclaimed(describer, checksum, &other);
	uint64_t at = use.address, limit = use.access == ACCESS_INDEXED && !is_start ? at + LONGEST_BIAS : at;
	while ((at = next_variable(image, at, limit)) < limit && variable_at(image, at, &other))
		checksum = add_if_unclaimed(describer, checksum, &other);
	return checksum;
}

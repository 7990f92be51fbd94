#include "resolver/references/contents.h"

#include "base/text.h"
#include "resolver/references/data_sums.h"
#include "resolver/references/extents.h"
#include "resolver/symbols/data_cache.h"

/* The widest value that is loaded into a general register. */
enum { WIDEST_VALUE = 8 };

/* Of what the function surely refers to, within all that it may use. */
static struct place_contents sum_within(const struct describer *describer, struct extent sure, struct extent all)
{
	const struct elf_section *section = sure.section;
	if (sure.start - all.start > LONGEST_UNNAMED || all.end - sure.end > LONGEST_UNNAMED)
		return (struct place_contents){ .exact = data_sum(describer, extent_of(section)).exact };
	struct place_contents own = data_sum(describer, sure);
	if (all.start == sure.start && all.end == sure.end)
		return own;
	uint32_t checksum;
	if (sure.end - sure.start > LONGEST_UNNAMED) { /* It is not summed again for each reach. */
		struct extent behind = { section, sure.end - (sure.end - sure.start) % WIDEST_VALUE, all.end };
		uint32_t parts[] = { data_sum(describer, (struct extent){ section, all.start, sure.start }).exact,
				     data_sum(describer, behind).exact };
		checksum = checksum_after(own.exact, (struct bytes){ (const uint8_t *)parts, sizeof parts });
	} else {
		checksum = data_sum_relative_texts(describer->image, section, all.start, (size_t)(all.end - all.start))
				   ?: data_sum(describer, all).exact;
	}
	return checksum == own.exact ? own : (struct place_contents){ .exact = checksum };
}

/* With the arrays that start up to `reach` bytes behind the address. */
static struct extent with_arrays_behind(struct image *image, struct extent extent, uint64_t address, uint64_t reach)
{
	uint64_t section_end = extent_of(extent.section).end, limit = MIN(section_end, address + reach + 1);
	struct symbol array;
	while ((address = next_variable(image, address, limit)) < limit && variable_at(image, address, &array))
		extent.end = MAX(extent.end, address + MIN(array.size, section_end - address));
	return extent;
}

/* How far in front of its array an address may lie, if it is not the start of a variable. */
static uint64_t reach_of(struct data_use use)
{
	return use.access == ACCESS_INDEXED ? BESIDE_BYTES : use.access == ACCESS_POINTER ? WIDEST_VALUE : 0;
}

static bool describe_variable(const struct describer *describer, struct data_use use, struct extent section,
			      const struct symbol *variable, struct code_place *place)
{
	struct image *image = describer->image;
	uint64_t start = MAX(variable->address.value, section.start);
	struct extent own = { section.section, start, start + MIN(variable->size, section.end - start) };
	/* clang's tables of distances, whose entries all change with the link. */
	if (text_after(variable->name, "reltable.") || text_ends_with(variable->name, ".rel")) {
		place->contents.exact = data_sum_relative_texts(image, own.section, start, (size_t)(own.end - start))
						?: data_sum(describer, own).exact;
		return false;
	}
	if (use.may_be_anchor) {
		struct extent statics = extent_of_anchor(image, own, use.address);
		place->contents = sum_within(describer, own, extent_to_next_data(describer, statics, section.end));
	} else if (use.address == start) {
		place->contents = data_sum(describer, own);
	} else {
		/* So far into one variable, an index most likely leads into another, as in "table[letter - 'a']". */
		bool is_far = use.access == ACCESS_INDEXED && use.address - start > BESIDE_BYTES;
		uint64_t reach = is_far ? LONGEST_BIAS : reach_of(use);
		place->contents = sum_within(describer, own, with_arrays_behind(image, own, use.address, reach));
	}
	if (use.address != start)
		place->contents.outline = 0;
	return use.address == start && !use.may_be_anchor;
}

static size_t count_cases(const struct describer *describer, const struct jump_table *table)
{
	size_t count = 0;
	struct code_place target;
	while (count < LONGEST_UNNAMED && jump_table_case(describer->image, describer->function, table, count, &target))
		count++;
	return count;
}

static struct place_contents sum_cases(const struct describer *describer, struct jump_table table)
{
	/*
	 * If entries count from their table, those of the next function's table may seem to lead into this function.
	 * That function then starts within a table's size of this one's end.
	 */
	uint64_t size = count_cases(describer, &table) * table.entry_size, start = describer->function->address.value;
	if (table.base == table.address)
		size = next_target_of_code(describer->image, start, start + describer->function->size + size,
					   table.address, table.address + size) -
		       table.address;
	AUTO_BUFFER inside = { 0 };
	AUTO_BUFFER elsewhere = { 0 };
	struct code_place target;
	table.most_entries = (size_t)size / table.entry_size;
	for (size_t i = 0; jump_table_case(describer->image, describer->function, &table, i, &target); i++) {
		buffer_add_varint(&inside, target.kind);
		buffer_add_varint(target.kind == PLACE_INSIDE ? &inside : &elsewhere, target.distance);
	}
	uint32_t outline = checksum_after(0, buffer_bytes(&inside));
	return (struct place_contents){ .exact = checksum_after(outline, buffer_bytes(&elsewhere)),
					.outline = outline };
}

/* The table at an address that one of the function's jumps is known to go through. */
static bool find_jump_table(struct describer *describer, uint64_t address, struct jump_table *out)
{
	if (!describer->has_jump_tables)
		jump_tables_find(describer->image, describer->function, describer->code, &describer->jump_tables);
	describer->has_jump_tables = true;
	vector_for_each(table, &describer->jump_tables) {
		if (table->address == address && table->most_entries) {
			*out = *table;
			return true;
		}
	}
	return false;
}

/* Its entries are addresses, or count from the table itself, or on i386 from the global offset table. */
static bool guess_jump_table(const struct describer *describer, uint64_t address, struct jump_table *out)
{
	struct jump_table tables[] = { jump_table_relative(address), jump_table_relative(address),
				       jump_table_relative(address) };
	tables[1].base = 0;
	tables[2].base = image_data_names(describer->image)->table_address;
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		*out = tables[i];
		tables[i].most_entries = 3;
		if (count_cases(describer, &tables[i]) == tables[i].most_entries)
			return true;
	}
	return false;
}

static bool describe_jump_table(struct describer *describer, uint64_t address, struct code_place *place)
{
	struct jump_table table;
	bool is_sure = find_jump_table(describer, address, &table);
	if (!is_sure && !guess_jump_table(describer, address, &table))
		return false;
	struct data_key key = { .start = address, .function = describer->function->address.value };
	struct place_contents contents;
	if (!data_cache_contents(describer->image->data_cache, key, &contents)) {
		contents = sum_cases(describer, table);
		data_cache_keep_contents(describer->image->data_cache, key, contents);
	}
	/* Without all functions, the table's end is in doubt. */
	if (!is_sure || !describer->image->has_symtab)
		contents.outline = 0;
	if (contents.exact)
		*place = (struct code_place){ .kind = PLACE_JUMP_TABLE, .contents = contents };
	return contents.exact;
}

/*
 * A table of small numbers starts as a short text does. Gives the distance to the next long text, which no such table
 * reaches into, if only short texts come before it. Or else 0.
 */
static size_t distance_to_long_text(struct bytes bytes)
{
	for (size_t at = 0, size; at < MIN(bytes.size, BESIDE_BYTES); at += size) {
		size = text_size((struct bytes){ bytes.data + at, MIN(bytes.size - at, BESIDE_BYTES) });
		if (!size || size > SHORTEST_TEXT)
			return size ? at : 0;
	}
	return 0;
}

/* Whether a single byte stands among zeros there. `start` is not 0. */
static bool has_small_number(const uint8_t *bytes, size_t start, size_t end)
{
	for (size_t at = start; at + 1 < end; at++)
		if (!bytes[at - 1] && bytes[at] && !bytes[at + 1] && !bytes[at + 2])
			return true;
	return false;
}

static struct place_contents sum_unnamed(const struct describer *describer, struct data_use use, struct extent section)
{
	struct image *image = describer->image;
	struct bytes bytes = constant_bytes(section.section, use.address);
	bool may_be_text = !section_is_relocated_constants(section.section) && use.access != ACCESS_INDEXED;
	size_t text = may_be_text ? text_size(bytes) : 0, to_long_text = text ? distance_to_long_text(bytes) : 0;
	bool is_long_text = text > SHORTEST_TEXT && text < LONGEST_UNNAMED;
	if (is_long_text || (to_long_text && !has_small_number(bytes.data, text, to_long_text))) {
		uint32_t checksum = data_sum_text((struct bytes){ bytes.data, text });
		return (struct place_contents){ .exact = checksum, .outline = is_long_text ? checksum : 0 };
	}
	struct extent sure = { section.section, use.address, use.address + MAX(text, 1) };
	uint64_t limit = use.may_be_anchor ? section.end : next_variable(image, use.address, section.end);
	if (to_long_text && !use.may_be_anchor)
		limit = MIN(limit, use.address + to_long_text);
	struct extent all = extent_to_next_data(describer, sure, limit);
	if (all.end == limit)
		all = with_arrays_behind(image, all, use.address, reach_of(use));
	return (struct place_contents){ .exact = sum_within(describer, sure, all).exact };
}

bool contents_describe(struct describer *describer, struct data_use use, struct code_place *place)
{
	const struct elf_section *section = use.address ? section_at(describer->image->binary, use.address) : NULL;
	struct bytes bytes = section ? constant_bytes(section, use.address) : (struct bytes){ 0 };
	if (!bytes.size)
		return false;
	struct symbol variable;
	if (variable_at(describer->image, use.address, &variable))
		return describe_variable(describer, use, extent_of(section), &variable, place);
	if (place->kind == PLACE_NAMED)
		return false;
	/* The start of code without a name must do to tell it apart. */
	if (use.access == ACCESS_DIRECT || section->header.sh_flags & SHF_EXECINSTR) {
		size_t text = text_size((struct bytes){ bytes.data, MIN(bytes.size, WIDEST_VALUE) });
		size_t size = text > SHORTEST_TEXT ? text : WIDEST_VALUE;
		place->contents.exact =
			data_sum(describer, (struct extent){ section, use.address, use.address + size }).exact;
		return false;
	}
	if (describe_jump_table(describer, use.address, place))
		return place->contents.outline;
	place->contents = sum_unnamed(describer, use, extent_of(section));
	return false;
}

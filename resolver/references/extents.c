#include "resolver/references/extents.h"

#include "base/radix.h"
#include "resolver/function_code.h"
#include "resolver/references/fields.h"
#include "resolver/symbols/data_cache.h"

/* Code is scanned a block at a time. A function belongs to the block in which it starts. */
enum { BLOCK_BYTES = 8 << 10, CODE_AROUND = 32 << 10 };
/* The greatest offset from an anchor that an instruction can hold. */
enum { ANCHOR_REACH = 4096 };

static void add_targets(struct image *image, struct elf_address address, struct block_targets *out)
{
	struct symbol function;
	AUTO_CODE code = { 0 };
	if (!symtab_find(image->functions, address, &function) || function.address.value != address.value ||
	    !function_code_load(image, &function, &code))
		return;
	AUTO_VECTOR struct address_fields fields = { 0 };
	address_fields_find(&code, address.value, &fields);
	vector_for_each(field, &fields)
		if (field->role == FIELD_ADDRESS && field->target && field->place.kind == PLACE_UNKNOWN &&
		    !(field->doubt && number_is_round(field->number)))
			vector_push(out, field->target);
}

static struct block_targets targets_of_block(struct image *image, uint64_t block)
{
	struct block_targets targets = { 0 };
	if (data_cache_targets(image->data_cache, block, &targets))
		return targets;
	size_t count;
	const struct symtab_entry *entries = symtab_entries(image->functions, &count);
	for (size_t at = count_before(count, i, entries[i].address.value / BLOCK_BYTES < block);
	     at < count && entries[at].address.value / BLOCK_BYTES == block; at++)
		if (!at || entries[at - 1].address.value != entries[at].address.value)
			add_targets(image, entries[at].address, &targets);
	vector_sort_by(&targets, radix_number);
	data_cache_keep_targets(image->data_cache, block, &targets);
	return targets;
}

uint64_t next_target_of_code(struct image *image, uint64_t start, uint64_t end, uint64_t after, uint64_t limit)
{
	for (uint64_t block = start / BLOCK_BYTES; block <= end / BLOCK_BYTES; block++) {
		struct block_targets targets = targets_of_block(image, block);
		size_t next = count_before(targets.count, i, targets.items[i] <= after);
		if (next < targets.count)
			limit = MIN(limit, targets.items[next]);
	}
	return limit;
}

static size_t inputs_before(const struct data_names *names, uint64_t address)
{
	return count_before(names->inputs.count, i, names->inputs.items[i].address < address);
}

/* Where the first input section at or behind an address starts, or `limit` if that is lower. */
static uint64_t next_input(const struct data_names *names, uint64_t address, uint64_t limit)
{
	size_t next = inputs_before(names, address);
	return next < names->inputs.count ? MIN(names->inputs.items[next].address, limit) : limit;
}

static uint64_t next_target_around(const struct describer *describer, uint64_t around, uint64_t after, uint64_t limit)
{
	uint64_t code = describer->function->address.value;
	return next_target_of_code(describer->image, code - MIN(code, around),
				   code + describer->function->size + around, after, limit);
}

/* Most tables are used close by, so that the other blocks need no scan. */
bool extent_is_referred_to(const struct describer *describer, struct extent extent)
{
	return next_target_around(describer, 0, extent.start - 1, extent.end) < extent.end ||
	       next_target_around(describer, CODE_AROUND, extent.start - 1, extent.end) < extent.end;
}

struct extent extent_to_next_data(const struct describer *describer, struct extent extent, uint64_t limit)
{
	limit = next_input(image_data_names(describer->image), extent.end, limit);
	if (limit > extent.end)
		extent.end = next_target_around(describer, CODE_AROUND, extent.end - 1, limit);
	return extent;
}

struct extent extent_of_anchor(struct image *image, struct extent variable, uint64_t anchor)
{
	const struct data_names *names = image_data_names(image);
	const struct symtab_entry *own = symtab_entry_at(names->variables, (struct elf_address){ variable.start });
	size_t inputs = inputs_before(names, variable.start + 1), count;
	if (!own || own->source == SOURCE_GLOBAL || !inputs || !names->inputs.items[inputs - 1].may_be_from_gcc)
		return variable;
	struct extent section = extent_of(variable.section), all = variable;
	uint64_t first =
		MAX(MAX(section.start, names->inputs.items[inputs - 1].address), anchor - MIN(anchor, ANCHOR_REACH));
	uint64_t last = next_input(names, variable.end, MIN(section.end, anchor + ANCHOR_REACH));
	const struct symtab_entry *entries = symtab_entries(names->variables, &count);
	for (size_t at = count_before(count, i, entries[i].address.value < first);
	     at < count && entries[at].address.value < last; at++) {
		uint64_t start = entries[at].address.value;
		if (entries[at].source != own->source)
			continue;
		all.start = MIN(all.start, start);
		all.end = MAX(all.end, start + MIN(entries[at].size, section.end - start));
	}
	return all;
}

uint64_t next_variable(struct image *image, uint64_t after, uint64_t limit)
{
	size_t count;
	const struct symtab_entry *entries = symtab_entries(image_data_names(image)->variables, &count);
	size_t next = count_before(count, i, entries[i].address.value <= after);
	return next < count ? MIN(entries[next].address.value, limit) : limit;
}

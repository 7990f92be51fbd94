#include "resolver/references/places.h"

#include "base/text.h"
#include "resolver/references/contents.h"
#include "resolver/references/data_sums.h"
#include "resolver/references/distant_tables.h"

static struct code_place unnamed_place(const struct describer *describer, const struct elf_section *section,
				       uint64_t target)
{
	struct code_place place = { .kind = PLACE_UNNAMED, .raw_name = section->name };
	if (constant_bytes(section, target).size)
		return place;
	struct symbol variable;
	for (uint64_t back = 1; back <= BESIDE_BYTES; back++)
		if (variable_at(describer->image, target - back, &variable))
			return place_in(back == 1 ? PLACE_NAMED : PLACE_BESIDE, &variable, target);
	place.distance = target - section->header.sh_addr;
	return place;
}

/* Gives false outside the program. */
static bool describe_address(const struct describer *describer, uint64_t target, struct code_place *out)
{
	const struct elf_file *binary = describer->image->binary;
	const struct elf_section *section = section_at(binary, target) ?: section_at(binary, target - 1);
	if (section && !named_place(describer->image, section, target, out))
		*out = unnamed_place(describer, section, target);
	return section;
}

/* The first address among these bytes, which then change when the program is linked again. Or 0. */
static uint64_t first_address(const struct describer *describer, struct bytes bytes)
{
	const struct elf_file *binary = describer->image->binary;
	size_t width = pointer_size(binary);
	for (size_t at = 0; describer->code->fixed_end && at + width <= bytes.size; at += width)
		if (section_at(binary, pointer_at(binary, bytes.data + at)))
			return pointer_at(binary, bytes.data + at);
	return 0;
}

/* A slot of the global offset table stands for what it points to. */
static struct code_place describe_slot(const struct describer *describer, const struct elf_section *table,
				       uint64_t address, struct data_use *use)
{
	const struct elf_file *binary = describer->image->binary;
	const struct data_names *names = image_data_names(describer->image);
	const struct table_slot *slot = data_names_slot(names, address);
	struct code_place place = { .kind = PLACE_UNNAMED, .raw_name = table->name };
	if (address == names->table_address && !slot)
		return place;
	struct bytes bytes = elf_bytes_at(binary, (struct elf_address){ address });
	uint64_t target = slot ? slot->target : bytes.size < 8 ? 0 : pointer_at(binary, bytes.data);
	*use = (struct data_use){ .address = target };
	if (slot && slot->name)
		return (struct code_place){ .kind = PLACE_NAMED, .raw_name = slot->name };
	const struct elf_section *section = section_at(binary, target);
	/* What points to no code or data is an offset in thread-local storage. */
	if (!section || !(section->header.sh_type == SHT_PROGBITS || section->header.sh_type == SHT_NOBITS) ||
	    !describe_address(describer, target, &place)) {
		place.distance = target;
		use->address = 0;
	}
	return place;
}

/* Whether a function, a variable or a text starts there. A pointer to Thumb code is odd. */
static bool is_a_start(const struct elf_section *section, const struct code_place *place, uint64_t target)
{
	if (place->kind == PLACE_NAMED)
		return place->distance <= !!(section->header.sh_flags & SHF_EXECINSTR);
	struct bytes before = constant_bytes(section, target - 1);
	return before.size && !before.data[0] && text_size(constant_bytes(section, target)) > SHORTEST_TEXT;
}

/* Without the contents. `use` starts as the field's own target, and changes if that only holds a pointer. */
static struct code_place describe_field(const struct describer *describer, const struct address_field *field,
					struct data_use *use)
{
	const struct elf_file *binary = describer->image->binary;
	const struct elf_section *section = section_at(binary, field->target) ?: section_at(binary, field->target - 1);
	struct code_place number = { .kind = PLACE_NUMBER }, place = { .kind = PLACE_UNNAMED, .raw_name = "" };
	bool may_be_biased = is_in_front_of_constants(binary, *use) && !number_is_round(field->number);
	if (!section) {
		place.distance = field->target;
		return field->doubt && !may_be_biased ? number : place;
	}
	if (section_is_offset_table(section))
		return describe_slot(describer, section, field->target, use);
	struct bytes constant = constant_bytes(section, field->target);
	constant.size =
		constant.size < field->loaded_size || section_is_relocated_constants(section) ? 0 : field->loaded_size;
	uint64_t pointer = first_address(describer, constant);
	if (pointer && constant.size == pointer_size(binary) && describe_address(describer, pointer, &place)) {
		*use = (struct data_use){ .address = pointer };
		return place;
	}
	if (constant.size && !pointer)
		return (struct code_place){ .kind = PLACE_CONSTANT, .bytes = constant };
	describe_address(describer, field->target, &place);
	if (!field->doubt || may_be_biased || is_a_start(section, &place, field->target))
		return place;
	bool is_amid_code = section->header.sh_flags & SHF_EXECINSTR && place.kind == PLACE_NAMED &&
			    !text_after(place.raw_name, describer->function->name);
	return is_amid_code || (field->doubt == ADDRESS_OR_NUMBER && number_is_round(field->number)) ? number : place;
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/*
 * A loop over an array may have its bound in the array's end, which is also the start of whatever follows. So where the
 * function refers to the array too, the place depends on the array's size.
 */
static void describe_ends(const struct describer *describer, struct address_fields *fields)
{
	AUTO_VECTOR VECTOR(uint64_t) starts = { 0 };
	vector_for_each(field, fields)
		if (field->role != FIELD_BRANCH && field->place.kind == PLACE_NAMED)
			vector_push(&starts, field->target - field->place.distance);
	if (!starts.count)
		return;
	vector_sort(&starts, compare_addresses);
	vector_for_each(field, fields) {
		struct symbol array;
		if (field->role == FIELD_BRANCH || field->place.kind != PLACE_NAMED || field->place.distance ||
		    !variable_at(describer->image, field->target - 1, &array) ||
		    !bsearch(&array.address.value, starts.items, starts.count, sizeof *starts.items, compare_addresses))
			continue;
		field->uses_all_contents = false;
		field->place.contents.outline = 0;
		if (array.size <= BESIDE_BYTES && !field->place.contents.exact)
			continue;
		if (field->role == FIELD_LIMIT) {
			field->place = place_in(PLACE_NAMED, &array, field->target);
		} else {
			field->place.kind = PLACE_BEHIND_ARRAY;
			field->place.distance = array.size;
		}
	}
}

static void describe_contents(struct describer *describer, struct data_use use, struct address_field *field)
{
	struct code_place *place = &field->place;
	field->uses_all_contents = contents_describe(describer, use, place);
	bool is_own_address = use.address == field->target && field->role == FIELD_ADDRESS;
	uint32_t distant = is_own_address && place->kind != PLACE_JUMP_TABLE ? distant_tables_sum(describer, use) : 0;
	if (distant)
		place->contents.exact = checksum_join(place->contents.exact, distant);
}

void places_describe(struct image *image, const struct symbol *function, const struct code *code,
		     struct address_fields *fields)
{
	struct describer describer = { .image = image, .function = function, .code = code };
	uint16_t machine = image->binary->header.e_machine;
	bool has_anchors = machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV;
	vector_for_each(field, fields) {
		if (!field->target || field->place.kind != PLACE_UNKNOWN)
			continue;
		struct data_use use = { .address = field->target,
					.access = field->access,
					.may_be_anchor = has_anchors && field->access == ACCESS_POINTER };
		field->place = describe_field(&describer, field, &use);
		bool has_contents = field->place.kind == PLACE_NAMED || field->place.kind == PLACE_UNNAMED;
		if (has_contents && field->role != FIELD_LIMIT)
			describe_contents(&describer, use, field);
	}
	describe_ends(&describer, fields);
	vector_clear(&describer.jump_tables);
}

void places_keep(const struct address_fields *fields, struct code *code)
{
	/* The functions that it calls are among its targets. */
	vector_for_each(field, fields)
		if (field->role != FIELD_BRANCH && field->place.kind > PLACE_INSIDE &&
		    !address_field_is_far(field, code))
			vector_push(&code->references, { .offset = field->offset, .place = field->place });
}

#include "resolver/references/places.h"

#include <zlib.h>

#include "base/text.h"
#include "resolver/function_code.h"
#include "resolver/symbols/data_names.h"

/* A compiler may point a little outside an array, and a linker pads between variables. */
enum { BESIDE_BYTES = 64 };
/* So much tells apart read-only data whose size is unknown. */
enum { UNSIZED_DATA = 8, LONGEST_TEXT = 256 };
/* A shorter one may be chance. */
enum { SHORTEST_TEXT = 4 };

struct describer {
	struct image *image;
	const struct symbol *function;
	const struct code *code;
};

static const struct elf_section *section_at(const struct elf_file *file, uint64_t address)
{
	vector_for_each(section, &file->sections)
		if ((section->header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
		    address - section->header.sh_addr < section->header.sh_size)
			return section;
	return NULL;
}

static bool find_variable(const struct describer *describer, uint64_t address, struct symbol *out)
{
	return symtab_find(image_data_names(describer->image)->variables, (struct elf_address){ address }, out);
}

static struct code_place place_in(enum place_kind kind, const struct symbol *symbol, uint64_t target)
{
	return (struct code_place){ .kind = kind,
				    .raw_name = symbol->name,
				    .distance = target - symbol->address.value };
}

/* Empty unless the section is read-only. */
static struct bytes constant_bytes(const struct elf_section *section, uint64_t address)
{
	uint64_t offset = address - section->header.sh_addr;
	if (section->header.sh_flags & SHF_WRITE || offset >= section->bytes.size)
		return (struct bytes){ 0 };
	return (struct bytes){ section->bytes.data + offset, section->bytes.size - (size_t)offset };
}

/* With its terminator. 0 if it is no text. */
static size_t text_size(struct bytes bytes)
{
	for (size_t at = 0; at < MIN(bytes.size, LONGEST_TEXT); at++)
		if (!bytes.data[at] || (bytes.data[at] < ' ' && !strchr("\t\n\r\033", bytes.data[at])))
			return bytes.data[at] ? 0 : at + 1;
	return MIN(bytes.size, LONGEST_TEXT);
}

/* Many numbers start with zeros, as an empty text does. */
static size_t telling_size(struct bytes bytes)
{
	size_t text = text_size(bytes);
	bool is_text = text > 1 || (text && bytes.size > 1 && bytes.data[1]);
	return is_text ? text : MIN(bytes.size, UNSIZED_DATA);
}

/* The bytes must hold one. */
static uint64_t pointer_at(const struct elf_file *binary, const uint8_t *bytes)
{
	return binary->is_64 ? load_u64(bytes, binary->swap) : load_u32(bytes, binary->swap);
}

/* The first address among these bytes, which then change when the program is linked again. Or 0. */
static uint64_t first_address(const struct describer *describer, struct bytes bytes)
{
	const struct elf_file *binary = describer->image->binary;
	size_t width = binary->is_64 ? 8 : 4;
	for (size_t at = 0; describer->code->fixed_end && at + width <= bytes.size; at += width)
		if (section_at(binary, pointer_at(binary, bytes.data + at)))
			return pointer_at(binary, bytes.data + at);
	return 0;
}

/* Its entries are addresses, or count from the table itself, or on i386 from the global offset table. */
static bool is_jump_table(const struct describer *describer, uint64_t address, struct bytes bytes,
			  struct code_place *out)
{
	if (bytes.size < 4)
		return false;
	uint64_t entry = (uint64_t)sign_extend(load_u32(bytes.data, describer->image->binary->swap), 32);
	uint64_t bases[] = { address, 0, image_data_names(describer->image)->table_address };
	for (size_t i = 0; i < COUNT_OF(bases); i++) {
		struct symbol found;
		if (image_find(describer->image, (struct elf_address){ bases[i] + entry }, &found) &&
		    text_after(found.name, describer->function->name)) {
			*out = place_in(PLACE_UNNAMED, &found, bases[i] + entry);
			return true;
		}
	}
	return false;
}

static struct code_place unnamed_place(const struct describer *describer, const struct elf_section *section,
				       uint64_t target)
{
	struct bytes bytes = constant_bytes(section, target);
	struct code_place place = { .kind = PLACE_UNNAMED,
				    .raw_name = section->name,
				    .distance = target - section->header.sh_addr };
	if (bytes.size && !is_jump_table(describer, target, bytes, &place))
		place.distance = crc32_z(0, bytes.data, telling_size(bytes));
	if (bytes.size)
		return place;
	struct symbol variable;
	for (uint64_t back = 1; back <= BESIDE_BYTES; back++)
		if (find_variable(describer, target - back, &variable))
			return place_in(back == 1 ? PLACE_NAMED : PLACE_BESIDE, &variable, target);
	return place;
}

/* Gives false outside the program. */
static bool describe_address(const struct describer *describer, uint64_t target, struct code_place *out)
{
	const struct elf_file *binary = describer->image->binary;
	const struct elf_section *section = section_at(binary, target) ?: section_at(binary, target - 1);
	struct symbol symbol;
	if (!section)
		return false;
	if ((section->header.sh_flags & SHF_EXECINSTR &&
	     image_find(describer->image, (struct elf_address){ target }, &symbol)) ||
	    find_variable(describer, target, &symbol))
		*out = place_in(PLACE_NAMED, &symbol, target);
	else
		*out = unnamed_place(describer, section, target);
	return true;
}

/* A slot of the global offset table stands for what it points to. */
static struct code_place describe_slot(const struct describer *describer, const struct elf_section *table,
				       uint64_t address)
{
	const struct elf_file *binary = describer->image->binary;
	const struct data_names *names = image_data_names(describer->image);
	const struct table_slot *slot = data_names_slot(names, address);
	struct code_place place = { .kind = PLACE_UNNAMED, .raw_name = table->name };
	if (address == names->table_address && !slot)
		return place;
	if (slot && slot->name)
		return (struct code_place){ .kind = PLACE_NAMED, .raw_name = slot->name };
	struct bytes bytes = elf_bytes_at(binary, (struct elf_address){ address });
	uint64_t target = slot ? slot->target : bytes.size < 8 ? 0 : pointer_at(binary, bytes.data);
	const struct elf_section *section = section_at(binary, target);
	/* What points to no code or data is an offset in thread-local storage. */
	if (!section || !(section->header.sh_type == SHT_PROGBITS || section->header.sh_type == SHT_NOBITS) ||
	    !describe_address(describer, target, &place))
		place.distance = target;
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

static struct code_place describe_field(const struct describer *describer, const struct address_field *field)
{
	const struct elf_file *binary = describer->image->binary;
	const struct elf_section *section = section_at(binary, field->target) ?: section_at(binary, field->target - 1);
	struct code_place number = { .kind = PLACE_NUMBER }, place = { .kind = PLACE_UNNAMED, .raw_name = "" };
	if (!section) {
		place.distance = field->target;
		return field->doubt ? number : place;
	}
	if (section_is_offset_table(section))
		return describe_slot(describer, section, field->target);
	struct bytes constant = constant_bytes(section, field->target);
	constant.size = constant.size < field->loaded_size ? 0 : field->loaded_size;
	uint64_t pointer = first_address(describer, constant);
	if (pointer && constant.size == (binary->is_64 ? 8 : 4) && describe_address(describer, pointer, &place))
		return place;
	if (constant.size && !pointer)
		return (struct code_place){ .kind = PLACE_CONSTANT, .bytes = constant };
	describe_address(describer, field->target, &place);
	if (!field->doubt || is_a_start(section, &place, field->target))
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
		    !find_variable(describer, field->target - 1, &array) || array.size <= BESIDE_BYTES ||
		    !bsearch(&array.address.value, starts.items, starts.count, sizeof *starts.items, compare_addresses))
			continue;
		if (field->role == FIELD_LIMIT)
			field->place = place_in(PLACE_NAMED, &array, field->target);
		else
			field->place = (struct code_place){ PLACE_BEHIND_ARRAY, field->place.raw_name, array.size };
	}
}

void places_describe(struct image *image, const struct symbol *function, const struct code *code,
		     struct address_fields *fields)
{
	const struct describer describer = { .image = image, .function = function, .code = code };
	vector_for_each(field, fields)
		if (field->target && field->place.kind == PLACE_UNKNOWN)
			field->place = describe_field(&describer, field);
	describe_ends(&describer, fields);
}

void places_keep(struct image *image, const struct symbol *function, struct code *code)
{
	AUTO_VECTOR struct address_fields fields = { 0 };
	address_fields_find(code, function->address.value, &fields);
	places_describe(image, function, code, &fields);
	/* The functions that it calls are among its targets. */
	vector_for_each(field, &fields)
		if (field->role != FIELD_BRANCH && field->place.kind > PLACE_INSIDE &&
		    !address_field_is_far(field, code))
			vector_push(&code->references, { .offset = field->offset, .place = field->place });
}

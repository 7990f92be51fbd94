/*
 * The bits of a function that hold an address are cleared, and what the address stands for is summed in their place. An
 * address that is not recognised stays as it is, so it can only make equal code look different.
 */
#include "resolver/fingerprint.h"

#include <stdatomic.h>

#include "model/demangle.h"
#include "resolver/function_code.h"
#include "resolver/references/data_sums.h"
#include "resolver/references/likeness.h"

/* `outline` has the function's bytes, and takes what surely belongs to its code. `places` takes the rest. */
static void replace_field(const struct address_field *field, const struct code *code, struct buffer *outline,
			  struct buffer *places)
{
	const struct code_place *place = &field->place;
	if (place->kind == PLACE_NUMBER && (number_is_round(field->number) || address_field_is_far(field, code)))
		return;
	address_field_clear(field, outline->data, 0, code->bytes.size);
	if (place->kind == PLACE_NUMBER || place->kind == PLACE_UNKNOWN) {
		buffer_add_varint(places, field->number);
		return;
	}
	if (field->role == FIELD_BRANCH && place->kind == PLACE_NAMED)
		raw_name_family(place->raw_name, outline);
	if (field->role == FIELD_BRANCH)
		buffer_add_text(places, place->raw_name ?: "");
	else
		place_write_name(place, places);
	buffer_add_varint(place->kind == PLACE_INSIDE && !field->doubt ? outline : places, place->distance);
	buffer_add(outline, place->bytes.data, place->bytes.size);
	buffer_add_varint(places, place->contents.exact);
	if (field->uses_all_contents)
		buffer_add_varint(outline, place->contents.outline);
}

struct fingerprint fingerprint_of(const struct code *code, const struct address_fields *fields, bool found_all)
{
	AUTO_BUFFER outline = { 0 };
	AUTO_BUFFER places = { 0 };
	buffer_add(&outline, code->bytes.data, code->bytes.size);
	vector_for_each(field, fields)
		replace_field(field, code, &outline, &places);
	uint32_t checksum = checksum_after(0, buffer_bytes(&outline));
	return (struct fingerprint){ .exact = checksum_after(checksum, buffer_bytes(&places)),
				     .outline = found_all ? checksum : (uint32_t)code->bytes.size };
}

uint32_t module_checksum(const struct module *module, bool by_build_id)
{
	struct image *image = module_image(module);
	if (!image || !elf_has_code(image->binary))
		return 0;
	const struct build_id *id = &image->binary->build_id;
	if (by_build_id && id->size)
		return checksum_after(0, (struct bytes){ id->bytes, id->size });
	uint32_t checksum = atomic_load(&image->checksum);
	if (checksum)
		return checksum;
	vector_for_each(section, &image->binary->sections)
		if (elf_section_is_content(section))
			checksum = checksum_after(checksum, section->bytes);
	atomic_store(&image->checksum, checksum);
	return checksum;
}

#include "resolver/references/likeness.h"

#include "base/text.h"
#include "model/demangle.h"

/*
 * clang splits a struct into "limits.0" and "limits.1", so such a number tells variables apart. But gcc counts through
 * all the statics in a file's functions, so a variable's number may also change. The hash of ThinLTO means nothing.
 */
static void write_variable_number(const char *name, struct buffer *out)
{
	const char *end = strstr(name, ".llvm.") ?: name + strlen(name), *start = end;
	while (start > name && strchr(".0123456789", start[-1]))
		start--;
	start = memchr(start, '.', (size_t)(end - start)) ?: end;
	buffer_add(out, start, (size_t)(end - start));
}

void place_write_name(const struct code_place *place, struct buffer *out)
{
	raw_name_identity(place->raw_name ?: "", out);
	/* Constants are told apart by their contents. */
	if (place->raw_name && !place->contents.exact)
		write_variable_number(place->raw_name, out);
}

static enum likeness compare_names(const struct code_place *a, const struct code_place *b)
{
	if (text_equal(a->raw_name, b->raw_name))
		return LIKENESS_SAME;
	AUTO_BUFFER first = { 0 };
	AUTO_BUFFER second = { 0 };
	place_write_name(a, &first);
	place_write_name(b, &second);
	if (text_equal(buffer_text(&first), buffer_text(&second)))
		return LIKENESS_SAME;
	first.size = second.size = 0;
	raw_name_identity(a->raw_name ?: "", &first);
	raw_name_identity(b->raw_name ?: "", &second);
	return text_equal(buffer_text(&first), buffer_text(&second)) ? LIKENESS_UNKNOWN : LIKENESS_DIFFERENT;
}

static enum likeness compare_contents(struct place_contents a, struct place_contents b)
{
	if (a.exact == b.exact)
		return LIKENESS_SAME;
	return a.outline && b.outline && a.outline != b.outline ? LIKENESS_DIFFERENT : LIKENESS_UNKNOWN;
}

static bool is_a_start(const struct code_place *place)
{
	return (place->kind == PLACE_NAMED && !place->distance) || place->kind == PLACE_CONSTANT;
}

static enum likeness places_compare(const struct code_place *a, const struct code_place *b)
{
	enum likeness names = compare_names(a, b);
	if (names != LIKENESS_DIFFERENT && a->kind == b->kind && a->distance == b->distance &&
	    a->bytes.size == b->bytes.size && (!a->bytes.size || !memcmp(a->bytes.data, b->bytes.data, a->bytes.size)))
		return MAX(names, compare_contents(a->contents, b->contents));
	/* A compiler may point beside an array, and so into the middle of whatever the linker puts there. */
	bool is_one_variable = a->kind == PLACE_NAMED && b->kind == PLACE_NAMED && names != LIKENESS_DIFFERENT;
	bool surely_differ = is_one_variable || (is_a_start(a) && is_a_start(b)) || a->kind == PLACE_INSIDE ||
			     b->kind == PLACE_INSIDE;
	return surely_differ ? LIKENESS_DIFFERENT : LIKENESS_UNKNOWN;
}

static bool places_are_inner(const struct code_place *a, const struct code_place *b)
{
	return a->kind == b->kind && (a->kind == PLACE_INSIDE || a->kind == PLACE_JUMP_TABLE);
}

enum likeness address_fields_compare(const struct address_field *a, const struct address_field *b)
{
	bool may_be_numbers = a->doubt && b->doubt;
	if (may_be_numbers && a->number == b->number && !(is_a_start(&a->place) && is_a_start(&b->place))) {
		bool has_other_contents = a->place.contents.exact && b->place.contents.exact &&
					  a->place.contents.exact != b->place.contents.exact;
		return has_other_contents ? LIKENESS_UNKNOWN : LIKENESS_SAME;
	}
	if (a->place.kind == PLACE_NUMBER || b->place.kind == PLACE_NUMBER)
		return LIKENESS_DIFFERENT;
	if (places_are_inner(&a->place, &b->place))
		return LIKENESS_SAME;
	if (a->place.kind != PLACE_UNKNOWN && b->place.kind != PLACE_UNKNOWN)
		return places_compare(&a->place, &b->place);
	if (!may_be_numbers)
		return LIKENESS_SAME;
	return number_is_round(a->number) && number_is_round(b->number) ? LIKENESS_DIFFERENT : LIKENESS_UNKNOWN;
}

enum likeness address_fields_compare_in_place(const struct address_field *a, const struct address_field *b)
{
	return places_are_inner(&a->place, &b->place) ? places_compare(&a->place, &b->place)
						      : address_fields_compare(a, b);
}

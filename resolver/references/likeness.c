#include "resolver/references/likeness.h"

#include "base/text.h"
#include "model/demangle.h"

static bool names_are_same(const char *a, const char *b)
{
	if (text_equal(a, b))
		return true;
	AUTO_BUFFER first = { 0 };
	AUTO_BUFFER second = { 0 };
	raw_name_identity(a ?: "", &first);
	raw_name_identity(b ?: "", &second);
	return text_equal(buffer_text(&first), buffer_text(&second));
}

static bool places_are_same(const struct code_place *a, const struct code_place *b)
{
	return a->kind == b->kind && a->distance == b->distance && names_are_same(a->raw_name, b->raw_name) &&
	       a->bytes.size == b->bytes.size &&
	       (!a->bytes.size || !memcmp(a->bytes.data, b->bytes.data, a->bytes.size));
}

static bool is_a_start(const struct code_place *place)
{
	return (place->kind == PLACE_NAMED && !place->distance) || place->kind == PLACE_CONSTANT;
}

/* A compiler may point beside an array, and so into the middle of whatever the linker puts there. */
static bool surely_differ(const struct code_place *a, const struct code_place *b)
{
	bool is_one_variable =
		a->kind == PLACE_NAMED && b->kind == PLACE_NAMED && names_are_same(a->raw_name, b->raw_name);
	return is_one_variable || (is_a_start(a) && is_a_start(b)) || a->kind == PLACE_INSIDE ||
	       b->kind == PLACE_INSIDE;
}

enum likeness address_fields_compare(const struct address_field *a, const struct address_field *b)
{
	bool may_be_numbers = a->doubt && b->doubt;
	if (may_be_numbers && a->number == b->number && !(is_a_start(&a->place) && is_a_start(&b->place)))
		return LIKENESS_SAME;
	if (a->place.kind == PLACE_NUMBER || b->place.kind == PLACE_NUMBER)
		return LIKENESS_DIFFERENT;
	if (a->place.kind == PLACE_INSIDE && b->place.kind == PLACE_INSIDE)
		return LIKENESS_SAME;
	if (a->place.kind != PLACE_UNKNOWN && b->place.kind != PLACE_UNKNOWN) {
		if (places_are_same(&a->place, &b->place))
			return LIKENESS_SAME;
		return surely_differ(&a->place, &b->place) ? LIKENESS_DIFFERENT : LIKENESS_UNKNOWN;
	}
	if (!may_be_numbers)
		return LIKENESS_SAME;
	return number_is_round(a->number) && number_is_round(b->number) ? LIKENESS_DIFFERENT : LIKENESS_UNKNOWN;
}

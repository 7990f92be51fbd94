#include "base/json.h"

#include <math.h>

#include "base/alloc.h"
#include "base/text.h"

json_t *json_text(const char *text)
{
	if (!text)
		return json_null();
	json_t *value = json_string(text);
	if (value)
		return value;
	AUTO_FREE char *valid = text_as_utf8(text);
	return allocated(json_string(valid));
}

json_t *json_number(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_u64(uint64_t value)
{
	return value <= INT64_MAX ? json_integer((json_int_t)value) : json_real((double)value);
}

void json_put(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new_nocheck(object, key, value) != 0)
		allocated(NULL);
}

void json_push(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value) != 0)
		allocated(NULL);
}

void json_push_texts(json_t *array, struct strings texts)
{
	vector_for_each(text, &texts)
		json_push(array, json_text(*text));
}

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

int64_t json_get_integer(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

struct error *json_parse(struct bytes text, json_t **out)
{
	text = text_skip_bom(text);
	json_error_t why;
	json_t *value = json_loadb(text.size ? (const char *)text.data : "", text.size, JSON_DECODE_ANY, &why);
	if (!value)
		return error_new(ERR_INPUT, "not JSON: %s at line %d, column %d", why.text, why.line, why.column);
	*out = value;
	return NULL;
}

static int append_piece(const char *piece, size_t size, void *buffer)
{
	buffer_add(buffer, piece, size);
	return 0;
}

void json_write(const json_t *value, struct buffer *out)
{
	if (json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_ENCODE_ANY) != 0)
		allocated(NULL);
}

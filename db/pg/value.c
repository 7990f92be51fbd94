#include "db/pg/value.h"

#include <endian.h>
#include <math.h>

#include "base/text.h"
#include "db/pg/wire.h"

static const struct {
	enum db_type item;
	unsigned array;
} array_types[] = {
	{ DB_BOOL, 1000 },    { DB_BYTES, 1001 }, { DB_I16, 1005 },   { DB_I32, 1007 },	   { DB_TEXT, 1009 },
	{ DB_I64, 1016 },     { DB_JSON, 199 },	  { DB_FLOAT, 1021 }, { DB_DOUBLE, 1022 }, { DB_TIME, 1185 },
	{ DB_NUMERIC, 1231 }, { DB_UUID, 2951 },  { DB_JSONB, 3807 },
};

static unsigned array_oid_of(enum db_type type)
{
	for (size_t i = 0; i < COUNT_OF(array_types); i++)
		if (array_types[i].item == type)
			return array_types[i].array;
	return 0;
}

bool wire_is_array(unsigned oid)
{
	for (size_t i = 0; i < COUNT_OF(array_types); i++)
		if (array_types[i].array == oid)
			return true;
	return false;
}

/* The low `size` bytes, most significant first. */
static inline void add_integer(struct buffer *out, uint64_t value, size_t size)
{
	assert(size >= 1 && size <= sizeof value);
	uint64_t raw = htobe64(value << (64 - 8 * size));
	memcpy(buffer_reserve(out, sizeof raw), &raw, sizeof raw);
	out->size += size;
}

static void add_double(struct buffer *out, double value)
{
	uint64_t bits;
	memcpy(&bits, &value, sizeof bits);
	add_integer(out, bits, 8);
}

static void add_numeric(struct buffer *out, uint64_t value)
{
	uint16_t digits[5];
	size_t count = 0;
	for (; value; value /= NUMERIC_BASE)
		digits[count++] = value % NUMERIC_BASE;
	add_integer(out, count, 2);
	add_integer(out, count ? count - 1 : 0, 2); /* The first digit's weight. */
	add_integer(out, 0, 4);			    /* Positive, and without decimals. */
	while (count)
		add_integer(out, digits[--count], 2);
}

static void add_text(struct buffer *out, const char *text)
{
	AUTO_FREE char *spelled = text_is_utf8(text) ? NULL : text_as_utf8(text);
	buffer_add_text(out, spelled ? spelled : text);
}

static void add_array(struct buffer *out, const struct db_array *array)
{
	add_integer(out, 1, 4); /* Dimensions. */
	add_integer(out, 0, 4); /* Flags, which the server works out for itself. */
	add_integer(out, array->type, 4);
	add_integer(out, array->count, 4);
	add_integer(out, 1, 4); /* The first index. */
	buffer_add(out, array->items.data, array->items.size);
}

void db_value_write(struct db_value value, struct buffer *out)
{
	assert(!value.is_null);
	if (value.is_array) {
		add_array(out, value.array);
		return;
	}
	switch (value.type) {
	case DB_BOOL:
		add_integer(out, (uint64_t)value.integer, 1);
		break;
	case DB_I16:
		add_integer(out, (uint64_t)value.integer, 2);
		break;
	case DB_I32:
		add_integer(out, (uint64_t)value.integer, 4);
		break;
	case DB_I64:
		add_integer(out, (uint64_t)value.integer, 8);
		break;
	case DB_NUMERIC:
		add_numeric(out, value.natural);
		break;
	case DB_DOUBLE:
		add_double(out, value.real);
		break;
	case DB_TIME:
		add_integer(out, (uint64_t)llround((value.real - WIRE_EPOCH) * 1e6), 8);
		break;
	case DB_TEXT:
		add_text(out, value.text);
		break;
	case DB_JSON:
		json_write(value.json, out);
		break;
	default:
		buffer_add(out, value.bytes.data, value.bytes.size);
	}
}

unsigned db_value_oid(struct db_value value)
{
	return value.is_array ? array_oid_of(value.type) : value.type;
}

/* The value after its length, as array items and COPY fields both are. */
static void add_field(struct buffer *out, struct db_value value)
{
	add_integer(out, WIRE_NULL, 4);
	if (value.is_null)
		return;
	size_t start = out->size;
	db_value_write(value, out);
	uint32_t length = htobe32((uint32_t)(out->size - start));
	memcpy(out->data + start - sizeof length, &length, sizeof length);
}

void db_array_add(struct db_array *array, struct db_value item)
{
	assert(item.is_null || item.type == array->type);
	add_field(&array->items, item);
	array->count++;
}

void db_array_reset(struct db_array *array)
{
	array->items.size = 0;
	array->count = 0;
}

void db_array_clear(struct db_array *array)
{
	buffer_clear(&array->items);
	array->count = 0;
}

void db_copy_row(struct buffer *rows, struct db_args fields)
{
	add_integer(rows, fields.count, 2);
	for (size_t i = 0; i < fields.count; i++)
		add_field(rows, fields.items[i]);
}

struct db_array db_array_of_ids(const int64_t *ids, size_t count)
{
	struct db_array array = { .type = DB_I64 };
	for (size_t i = 0; i < count; i++)
		db_array_add(&array, db_i64(ids[i]));
	return array;
}

struct db_array db_array_of_texts(struct strings texts)
{
	struct db_array array = { .type = DB_TEXT };
	vector_for_each(text, &texts)
		db_array_add(&array, db_text(*text));
	return array;
}

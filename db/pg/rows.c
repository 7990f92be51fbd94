/* rows.c: a `struct rows` is libpq's result under another name. */
#include "db/pg/rows.h"

#include <endian.h>
#include <libpq-fe.h>
#include <math.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "db/pg/wire.h"

/* An array's header has 32-bit fields: dimensions, flags, the items' type, the length and the first index. */
enum { ARRAY_TYPE_AT = 8, ARRAY_LENGTH_AT = 12, ARRAY_HEADER_SIZE = 20 };
/* A numeric's header has 16-bit fields: the count of digits, the first digit's weight, the sign and the decimals. */
enum { NUMERIC_WEIGHT_AT = 2, NUMERIC_SIGN_AT = 4, NUMERIC_HEADER_SIZE = 8 };

/* A column's or an item's value. */
struct field {
	unsigned type;
	struct bytes bytes; /* `data` is NULL for NULL. */
};

static uint16_t read_16(const uint8_t *at)
{
	return be16toh(load_u16(at, false));
}

static uint32_t read_32(const uint8_t *at)
{
	return be32toh(load_u32(at, false));
}

static uint64_t read_64(const uint8_t *at)
{
	return be64toh(load_u64(at, false));
}

static struct field field_at(const struct rows *rows, size_t row, int column)
{
	const PGresult *result = (const PGresult *)rows;
	struct field field = { .type = PQftype(result, column) };
	int size = PQgetlength(result, (int)row, column);
	if (size || !PQgetisnull(result, (int)row, column))
		field.bytes = (struct bytes){ .data = (const uint8_t *)PQgetvalue(result, (int)row, column),
					      .size = (size_t)size };
	return field;
}

/* The whole part, without its sign. A sum past 2^64 saturates. */
static uint64_t numeric_magnitude(const uint8_t *at)
{
	int count = read_16(at), weight = (int16_t)read_16(at + NUMERIC_WEIGHT_AT);
	uint64_t value = 0;
	for (int i = 0; i <= weight; i++) {
		uint16_t digit = i < count ? read_16(at + NUMERIC_HEADER_SIZE + 2 * (size_t)i) : 0;
		if (__builtin_mul_overflow(value, NUMERIC_BASE, &value) || __builtin_add_overflow(value, digit, &value))
			return UINT64_MAX;
	}
	return value;
}

static double numeric_double(const uint8_t *at)
{
	int count = read_16(at), exponent = (int16_t)read_16(at + NUMERIC_WEIGHT_AT) + 1 - count;
	if (read_16(at + NUMERIC_SIGN_AT) >= NUMERIC_NAN)
		return NAN;
	double value = 0;
	for (int i = 0; i < count; i++)
		value = value * NUMERIC_BASE + read_16(at + NUMERIC_HEADER_SIZE + 2 * (size_t)i);
	if (exponent)
		value = exponent > 0 ? value * pow(NUMERIC_BASE, exponent) : value / pow(NUMERIC_BASE, -exponent);
	return read_16(at + NUMERIC_SIGN_AT) == NUMERIC_NEGATIVE ? -value : value;
}

static int64_t plain_integer(struct bytes bytes)
{
	assert(bytes.data || !bytes.size);
	switch (bytes.size) {
	case 1:
		return bytes.data[0];
	case 2:
		return (int16_t)read_16(bytes.data);
	case 4:
		return (int32_t)read_32(bytes.data);
	case 8:
		return (int64_t)read_64(bytes.data);
	default:
		return 0;
	}
}

static double field_double(struct field field)
{
	if (!field.bytes.data)
		return 0;
	union {
		uint32_t narrow_bits;
		uint64_t wide_bits;
		float narrow;
		double wide;
	} number;
	switch (field.type) {
	case DB_DOUBLE:
		number.wide_bits = read_64(field.bytes.data);
		return number.wide;
	case DB_FLOAT:
		number.narrow_bits = read_32(field.bytes.data);
		return number.narrow;
	case DB_NUMERIC:
		return numeric_double(field.bytes.data);
	case DB_TIME:
		return (double)plain_integer(field.bytes) / 1e6 + WIRE_EPOCH;
	default:
		return (double)plain_integer(field.bytes);
	}
}

static int64_t field_i64(struct field field)
{
	if (field.type == DB_DOUBLE || field.type == DB_FLOAT || field.type == DB_TIME)
		return llround(trunc(field_double(field)));
	if (field.type != DB_NUMERIC || !field.bytes.data)
		return plain_integer(field.bytes);
	int64_t magnitude = (int64_t)MIN(numeric_magnitude(field.bytes.data), INT64_MAX);
	return read_16(field.bytes.data + NUMERIC_SIGN_AT) == NUMERIC_NEGATIVE ? -magnitude : magnitude;
}

static struct items items_of(struct bytes array)
{
	if (array.size < ARRAY_HEADER_SIZE)
		return (struct items){ 0 };
	return (struct items){ .type = read_32(array.data + ARRAY_TYPE_AT),
			       .left = read_32(array.data + ARRAY_LENGTH_AT),
			       .next = array.data + ARRAY_HEADER_SIZE };
}

static struct field next_item(struct items *items)
{
	struct field field = { .type = items->type };
	if (!items->left)
		return field;
	uint32_t size = read_32(items->next);
	items->left--;
	items->next += sizeof size;
	if (size != WIRE_NULL) {
		field.bytes = (struct bytes){ .data = items->next, .size = size };
		items->next += size;
	}
	return field;
}

static json_t *parse_json_or_null(const uint8_t *text, size_t size)
{
	json_t *value = json_loadb((const char *)text, size, JSON_DECODE_ANY, NULL);
	/* jsonb spells 1e30 as an integer, which is too large for jansson. */
	if (!value)
		value = json_loadb((const char *)text, size, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
	return value ? value : json_null();
}

static json_t *scalar_json(struct field field)
{
	const uint8_t *data = field.bytes.data;
	if (!data)
		return json_null();
	switch (field.type) {
	case DB_BOOL:
		return json_boolean(*data);
	case DB_I16:
	case DB_I32:
	case DB_I64:
		return json_integer(field_i64(field));
	case DB_NUMERIC:
		/* With neither a sign nor decimals, it is a period or a count. */
		if (read_32(data + NUMERIC_SIGN_AT) == 0 && numeric_magnitude(data) <= INT64_MAX)
			return json_integer(field_i64(field));
		return json_number(field_double(field));
	case DB_FLOAT:
	case DB_DOUBLE:
		return json_number(field_double(field));
	case DB_TIME:
		return json_text(clock_format(field_double(field)).text);
	case DB_JSON:
		return parse_json_or_null(data, field.bytes.size);
	case DB_JSONB: /* After a version byte. */
		return parse_json_or_null(data + 1, field.bytes.size - 1);
	default: {
		AUTO_FREE char *text = xstrndup((const char *)data, field.bytes.size);
		return json_text(text);
	}
	}
}

json_t *rows_json(const struct rows *rows, size_t row, int column)
{
	struct field field = field_at(rows, row, column);
	if (!field.bytes.data || !wire_is_array(field.type))
		return scalar_json(field);
	json_t *array = json_array();
	for (struct items items = items_of(field.bytes); items.left;)
		json_push(array, scalar_json(next_item(&items)));
	return array;
}

json_t *rows_object(const struct rows *rows, size_t row)
{
	const PGresult *result = (const PGresult *)rows;
	json_t *object = json_object();
	for (int column = 0; column < PQnfields(result); column++)
		json_put(object, PQfname(result, column), rows_json(rows, row, column));
	return object;
}

json_t *rows_objects(const struct rows *rows)
{
	json_t *array = json_array();
	for (size_t row = 0; row < rows_count(rows); row++)
		json_push(array, rows_object(rows, row));
	return array;
}

size_t rows_count(const struct rows *rows)
{
	return (size_t)PQntuples((const PGresult *)rows);
}

void rows_free(struct rows *rows)
{
	PQclear((PGresult *)rows);
}

bool rows_is_null(const struct rows *rows, size_t row, int column)
{
	return PQgetisnull((const PGresult *)rows, (int)row, column);
}

bool rows_bool(const struct rows *rows, size_t row, int column)
{
	return rows_i64(rows, row, column) != 0;
}

int64_t rows_i64(const struct rows *rows, size_t row, int column)
{
	return field_i64(field_at(rows, row, column));
}

uint64_t rows_u64(const struct rows *rows, size_t row, int column)
{
	struct field field = field_at(rows, row, column);
	if (field.type == DB_NUMERIC && field.bytes.data)
		return numeric_magnitude(field.bytes.data);
	return (uint64_t)field_i64(field);
}

double rows_double(const struct rows *rows, size_t row, int column)
{
	return field_double(field_at(rows, row, column));
}

const char *rows_text(const struct rows *rows, size_t row, int column)
{
	return (const char *)field_at(rows, row, column).bytes.data;
}

struct bytes rows_bytes(const struct rows *rows, size_t row, int column)
{
	return field_at(rows, row, column).bytes;
}

struct items rows_items(const struct rows *rows, size_t row, int column)
{
	return items_of(rows_bytes(rows, row, column));
}

int64_t items_i64(struct items *items)
{
	return field_i64(next_item(items));
}

double items_double(struct items *items)
{
	return field_double(next_item(items));
}

struct bytes items_bytes(struct items *items)
{
	return next_item(items).bytes;
}

const char *items_text(struct items *items, struct arena *arena)
{
	struct bytes text = items_bytes(items);
	return text.data ? arena_text_n(arena, (const char *)text.data, text.size) : NULL;
}

struct strings rows_texts(const struct rows *rows, size_t row, int column, struct arena *arena)
{
	struct strings texts = { 0 };
	for (struct items items = rows_items(rows, row, column); items.left;)
		vector_push(&texts, items_text(&items, arena));
	return texts;
}

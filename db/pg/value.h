/* value.h: values on their way to PostgreSQL, as parameters, array items or COPY fields. They borrow what they hold. */
#pragma once

#include "base/json.h"
#include "base/vector.h"

/* PostgreSQL's own numbers for its types. */
enum db_type {
	DB_BOOL = 16,
	DB_BYTES = 17,
	DB_I64 = 20,
	DB_I16 = 21,
	DB_I32 = 23,
	DB_TEXT = 25,
	DB_JSON = 114,
	DB_FLOAT = 700,
	DB_DOUBLE = 701,
	DB_TIME = 1184,
	DB_NUMERIC = 1700,
	DB_UUID = 2950,
	DB_JSONB = 3802,
};

enum { DB_UUID_SIZE = 16 };

/* An array under construction: `AUTO_DB_ARRAY ids = { .type = DB_I64 };` */
struct db_array {
	struct buffer items;
	enum db_type type;
	uint32_t count;
};

struct db_value {
	enum db_type type;
	bool is_null, is_array;
	union {
		int64_t integer;
		uint64_t natural;
		double real;
		const char *text;
		struct bytes bytes;
		const json_t *json;
		const struct db_array *array;
	};
};

struct db_args {
	const struct db_value *items;
	size_t count;
};

#define DB_ARGS(...)                                                 \
	((struct db_args){ (const struct db_value[]){ __VA_ARGS__ }, \
			   sizeof((const struct db_value[]){ __VA_ARGS__ }) / sizeof(struct db_value) })
#define DB_NO_ARGS ((struct db_args){ 0 })

#define DEFINE_VALUE(name, c_type, db_type, member, null_if)                                      \
	static inline struct db_value name(c_type value)                                          \
	{                                                                                         \
		return (struct db_value){ .type = db_type, .is_null = null_if, .member = value }; \
	}
DEFINE_VALUE(db_bool, bool, DB_BOOL, integer, false)
DEFINE_VALUE(db_i16, int16_t, DB_I16, integer, false)
DEFINE_VALUE(db_i32, int32_t, DB_I32, integer, false)
DEFINE_VALUE(db_i64, int64_t, DB_I64, integer, false)
/* A bigint, or NULL for 0. */
DEFINE_VALUE(db_id, int64_t, DB_I64, integer, !value)
/* A numeric, since periods may pass 2^63. */
DEFINE_VALUE(db_u64, uint64_t, DB_NUMERIC, natural, false)
DEFINE_VALUE(db_double, double, DB_DOUBLE, real, false)
/* A timestamptz from seconds since 1970, or NULL for 0. */
DEFINE_VALUE(db_time, double, DB_TIME, real, value == 0)
/* NULL for NULL. Bytes that are not UTF-8 are spelled \xNN, alike when storing and when looking up. */
DEFINE_VALUE(db_text, const char *, DB_TEXT, text, !value)
DEFINE_VALUE(db_bytes, struct bytes, DB_BYTES, bytes, false)
/* DB_UUID_SIZE bytes. */
DEFINE_VALUE(db_uuid, struct bytes, DB_UUID, bytes, false)
/* NULL for NULL. As a parameter it is json or jsonb, as the statement needs; in COPY it is json. */
DEFINE_VALUE(db_json, const json_t *, DB_JSON, json, !value)
#undef DEFINE_VALUE

static inline struct db_value db_null(enum db_type type)
{
	return (struct db_value){ .type = type, .is_null = true };
}

static inline struct db_value db_array(const struct db_array *array)
{
	return (struct db_value){ .type = array->type, .is_array = true, .array = array };
}

/* Copies the item, which must be of the array's type. */
void db_array_add(struct db_array *array, struct db_value item);
struct db_array db_array_of_texts(struct strings texts);
struct db_array db_array_of_ids(const int64_t *ids, size_t count);
/* Empties it, and keeps its type and its memory. */
void db_array_reset(struct db_array *array);
void db_array_clear(struct db_array *array);

#define AUTO_DB_ARRAY __attribute__((cleanup(db_array_clear))) struct db_array

/* Adds a row for db_copy(). Each field must have exactly its column's type. */
void db_copy_row(struct buffer *rows, struct db_args fields);

/* For query.c: appends a value that is not NULL in the binary format, and gives the type to declare for it. */
void db_value_write(struct db_value value, struct buffer *out);
unsigned db_value_oid(struct db_value value);

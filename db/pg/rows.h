/* rows.h: a query's answer, in the binary format. What the getters point to lives as long as the rows. */
#pragma once

#include "base/arena.h"
#include "db/pg/value.h"

struct rows;

size_t rows_count(const struct rows *rows);
void rows_free(struct rows *rows);
DEFINE_DROP(rows, rows_free)

/* NULL reads as 0, false, a NULL pointer or no bytes. */
bool rows_is_null(const struct rows *rows, size_t row, int column);
bool rows_bool(const struct rows *rows, size_t row, int column);
/* Each of these three reads any integer, float or numeric. A timestamptz reads as seconds since 1970. */
int64_t rows_i64(const struct rows *rows, size_t row, int column);
uint64_t rows_u64(const struct rows *rows, size_t row, int column);
double rows_double(const struct rows *rows, size_t row, int column);
const char *rows_text(const struct rows *rows, size_t row, int column);
struct bytes rows_bytes(const struct rows *rows, size_t row, int column);
/* A new reference to the value of a json or jsonb column: JSON's null for NULL. */
json_t *rows_json(const struct rows *rows, size_t row, int column);

/*
 * One row as an object, and all as an array of them, keyed by the columns' names. Times are spelled by
 * clock_format(), and arrays become arrays. Both return a new reference.
 */
json_t *rows_object(const struct rows *rows, size_t row);
json_t *rows_objects(const struct rows *rows);

/* Reads a one-dimensional array, item by item. NULL is an empty array, and items past the end read as NULL. */
struct items {
	size_t left;
	const uint8_t *next;
	enum db_type type;
};

struct items rows_items(const struct rows *rows, size_t row, int column);
int64_t items_i64(struct items *items);
double items_double(struct items *items);
/* Also for text, which has no terminator here. `data` is NULL for NULL. */
struct bytes items_bytes(struct items *items);
/* A copy in the arena, or NULL for NULL. */
const char *items_text(struct items *items, struct arena *arena);
/* All of an array of text, copied into the arena. The caller clears the vector. */
struct strings rows_texts(const struct rows *rows, size_t row, int column, struct arena *arena);

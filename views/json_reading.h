/* json_reading.h: reading results back from a server's reply. What is missing is empty, zero or NaN. */
#pragma once

#include <math.h>

#include "base/arena_list.h"
#include "base/json.h"

/* Fills the list with what `read_item` makes of each item of the array under `key`. */
#define READ_LIST(list, object, key, read_item, arena)                                        \
	do {                                                                                  \
		const json_t *array_ = json_object_get(object, key);                          \
		arena_list_init(list, arena, json_array_size(array_));                        \
		for (size_t i_ = 0; i_ < json_array_size(array_); i_++)                       \
			*arena_list_add(list) = read_item(json_array_get(array_, i_), arena); \
	} while (0)

static inline const char *read_text(const json_t *value, struct arena *arena)
{
	return arena_text(arena, json_string_value(value) ?: "");
}

static inline double read_number(const json_t *value, struct arena *arena UNUSED)
{
	return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *text_at(const json_t *object, const char *key, struct arena *arena)
{
	return read_text(json_object_get(object, key), arena);
}

static inline const char *optional_text_at(const json_t *object, const char *key, struct arena *arena)
{
	return arena_text(arena, json_get_text(object, key));
}

static inline double number_at(const json_t *object, const char *key)
{
	return read_number(json_object_get(object, key), NULL);
}

static inline size_t count_at(const json_t *object, const char *key)
{
	return (size_t)json_get_integer(object, key);
}

static inline bool flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

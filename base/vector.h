/* vector.h: typed arrays that grow. A zeroed vector is empty. Growing moves the items. */
#pragma once

#include "base/alloc.h"

/* Use it in place, or name it: `struct numbers VECTOR_OF(int64_t);` */
#define VECTOR_OF(...)                  \
	{                               \
		__VA_ARGS__ *items;     \
		size_t count, capacity; \
	}
#define VECTOR(...) struct VECTOR_OF(__VA_ARGS__)

/* Frees a local vector's array (not what its items point to) when the scope ends. */
#define AUTO_VECTOR AUTO_FREE

#define vector_reserve(vector, wanted)                                                                         \
	do {                                                                                                   \
		__auto_type grown_ = (vector);                                                                 \
		size_t wanted_ = (wanted);                                                                     \
		if (wanted_ > grown_->capacity) {                                                              \
			grown_->capacity = MAX(wanted_, 2 * grown_->capacity + 4);                             \
			grown_->items = xreallocarray(grown_->items, grown_->capacity, sizeof *grown_->items); \
		}                                                                                              \
	} while (0)

/* Appends a zeroed item and returns its address. */
#define vector_add(vector)                                                       \
	({                                                                       \
		__auto_type added_ = (vector);                                   \
		vector_reserve(added_, added_->count + 1);                       \
		assert(added_->items);                                           \
		memset(&added_->items[added_->count], 0, sizeof *added_->items); \
		&added_->items[added_->count++];                                 \
	})

#define vector_push(vector, ...)                                    \
	do {                                                        \
		__typeof__(*(vector)->items) pushed_ = __VA_ARGS__; \
		*vector_add(vector) = pushed_;                      \
	} while (0)

/* Only an empty vector lacks an array. */
#define vector_items(vector) (assert((vector)->items || (vector)->count == 0), (vector)->items)

/* `item` is a pointer to each item in turn. */
#define vector_for_each(item, vector) \
	for (__auto_type item = vector_items(vector); item && item < (vector)->items + (vector)->count; item++)

/*
 * A binary search: how many of the indexes below `count` meet `is_before`, which must hold for those
 * that come first.
 */
#define count_before(count, index, is_before)                     \
	({                                                        \
		size_t low_ = 0;                                  \
		for (size_t high_ = (count); low_ < high_;) {     \
			size_t index = low_ + (high_ - low_) / 2; \
			if (is_before)                            \
				low_ = index + 1;                 \
			else                                      \
				high_ = index;                    \
		}                                                 \
		low_;                                             \
	})

#define vector_sort(vector, compare)                                                               \
	do {                                                                                       \
		if ((vector)->count > 1)                                                           \
			qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare); \
	} while (0)

#define vector_clear(vector)                         \
	do {                                         \
		free((vector)->items);               \
		memset(vector, 0, sizeof *(vector)); \
	} while (0)

/* Strings that somebody else owns. */
struct strings VECTOR_OF(const char *);

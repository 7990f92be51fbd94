/* pickle.h: Python's pickles, of any protocol, as plain data. An opcode that would import or call is refused. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { PICKLE_MAX_STEPS = 20000000 };

enum pickled_kind { PICKLED_NONE, PICKLED_NUMBER, PICKLED_TEXT, PICKLED_LIST, PICKLED_DICT };

/* Values may be shared, and a container may hold itself. */
struct pickled {
	enum pickled_kind kind;
	uint32_t count; /* A dict's items are its keys and values in turn. A tuple is a list. */
	union {
		struct {
			double number;
			uint64_t whole; /* Exact for an integer; 0 below zero. */
		};
		const char *text;
		struct {
			struct pickled **items;
			size_t capacity;
		};
	};
};

MUST_USE struct error *pickle_read(struct bytes content, struct arena *arena, const struct pickled **out);
/* NULL unless `dict` has a value of that kind under the key. */
const struct pickled *pickled_get(const struct pickled *dict, const char *key, enum pickled_kind kind);

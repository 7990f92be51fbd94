/* names.h: numbers distinct strings from 0, in the order they were first seen. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct names {
	struct strings list; /* By number. The table owns the copies, which never move. */
	struct arena arena;
	struct kh_name_s *index;
};

/* The name's number: list.count - 1 if it is new. */
size_t names_add(struct names *names, const char *name);
/* `number` may be NULL. */
bool names_find(const struct names *names, const char *name, size_t *number);
void names_clear(struct names *names);

#define AUTO_NAMES __attribute__((cleanup(names_clear))) struct names

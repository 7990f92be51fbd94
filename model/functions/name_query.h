/*
 * name_query.h: how well a symbol fits the name that a user gave. FILE:NAME means a static function of that file, and
 * :NAME one that is not static.
 */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

enum name_fit {
	NAME_OTHER,
	NAME_OF_FAMILY,	  /* It may be that function in another build. */
	NAME_OF_ALIAS,	  /* The same code has that name too. */
	NAME_OF_FUNCTION, /* The two are one function, or its clones. */
	NAME_EXACT,	  /* As shown, or raw. */
};

struct name_query {
	const char *text, *name; /* With the file, and without. */
	char *file;		 /* Empty for :NAME, and NULL for a bare name. */
	struct buffer function, family, scratch;
};

/* It points into the text. */
struct name_query name_query_of(const char *text);
enum name_fit name_query_fit(struct name_query *query, const struct profile_symbol *symbol);
void name_query_clear(struct name_query *query);
#define AUTO_NAME_QUERY __attribute__((cleanup(name_query_clear))) struct name_query

/* `name` as FILE:NAME or :NAME, by the symbol's kind, so that it fits no namesake. Bare if the kind is unknown. */
const char *qualified_name(struct arena *arena, const struct profile_symbol *symbol, const char *name);

/*
 * tree.h: JSON or an XML plist as a tree of values. jansson will not do: reports hold NaN and huge integers, and a
 * large one must not be in memory whole. So the entries of a top-level list "tests" or "Tests" are no part of the tree,
 * and are visited one by one.
 */
#pragma once

#include "base/arena.h"
#include "base/json.h"

enum value_kind { VALUE_NULL, VALUE_BOOL, VALUE_NUMBER, VALUE_TEXT, VALUE_LIST, VALUE_OBJECT };

struct value {
	enum value_kind kind;
	const char *key;  /* In an object. */
	const char *text; /* A string, or a number's spelling. */
	double number;	  /* Also for a boolean. */
	size_t count;
	struct value *first, *next;
};

#define value_for_each(item, parent) for (const struct value *item = (parent)->first; item; item = item->next)

static inline bool value_is(const struct value *value, enum value_kind kind)
{
	return value && value->kind == kind;
}

/* Of repeated keys the last. NULL if absent or null, or if `object`, which may be NULL, is no object. */
const struct value *value_get(const struct value *object, const char *key);
/* The same, with ERR_INPUT that names the key unless it is there and of that kind. */
MUST_USE struct error *value_need(const struct value *object, const char *key, enum value_kind kind,
				  const struct value **out);
/* The caller owns it. What JSON cannot hold becomes its spelling. */
json_t *value_json(const struct value *value);

/* Whether it starts as either syntax does. */
bool is_tree(struct bytes content);
bool is_json_object(struct bytes content);

/* A zeroed one is empty. */
struct tree {
	struct bytes content; /* Must outlive the tree, if its entries are to be visited. */
	const struct value *root;
	size_t entry_bytes; /* The memory that the kept entries take. */

	/* The caller may set these before reading. */
	const char *list_key;	  /* In place of "tests". */
	size_t most_entry_values; /* In place of REPORT_MAX_ENTRY_VALUES. */

	/* The rest is private. */
	struct arena arena, entry_arena;
	struct value *tests;
	VECTOR(struct tree_entry {
		const struct value *value;
		size_t line; /* Where it ends in a plist, or 0. */
	})
	entries;
	bool has_dropped_entries;
};

/* Keeps the entries if they fit into `most_entry_bytes`. The caller clears *out, also after a failure. */
MUST_USE struct error *tree_read(struct bytes content, size_t most_entry_bytes, struct tree *out);
void tree_clear(struct tree *tree);
#define AUTO_TREE __attribute__((cleanup(tree_clear))) struct tree

/* The entry lives until the call returns. */
typedef struct error *entry_visitor(void *context, const struct value *entry);
/* If the entries were not kept, this parses the content again, with only a few in memory at a time. */
MUST_USE struct error *tree_visit_entries(const struct tree *tree, entry_visitor *visit, void *context);

/* For the two parsers. */
struct tree_builder;

/* For the errors of the entries that end from now on. */
void tree_set_line(struct tree_builder *builder, size_t line);
void tree_key(struct tree_builder *builder, struct bytes key);
/* A list or an object stays open until tree_close(). */
MUST_USE struct error *tree_add(struct tree_builder *builder, enum value_kind kind, struct bytes text, double number);
MUST_USE struct error *tree_close(struct tree_builder *builder);
MUST_USE struct error *tree_parse_json(struct bytes content, struct tree_builder *builder);
MUST_USE struct error *tree_parse_plist(struct bytes content, struct tree_builder *builder);

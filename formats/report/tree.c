#include "formats/report/tree.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "formats/report/report.h"

enum { ENTRY_DEPTH = 2, STREAMED_ENTRY_BYTES = 32 * 1024 };

struct tree_builder {
	struct tree *tree;
	size_t most_entry_bytes;
	entry_visitor *visit; /* Gets the entries that are not kept. May be NULL. */
	void *context;
	struct {
		struct value *parent, *last;
	} open[REPORT_MAX_DEPTH];
	size_t depth, outer_values, entry_values, line;
	const char *key;
};

const struct value *value_get(const struct value *object, const char *key)
{
	const struct value *found = NULL;
	if (!value_is(object, VALUE_OBJECT))
		return NULL;
	value_for_each(member, object) if (strcmp(member->key, key) == 0) found = member;
	return value_is(found, VALUE_NULL) ? NULL : found;
}

struct error *value_need(const struct value *object, const char *key, enum value_kind kind, const struct value **out)
{
	static const char *const names[] = { "null", "true or false", "a number", "a string", "a list", "an object" };
	const struct value *found = value_get(object, key);
	if (!found)
		return error_new(ERR_INPUT, "'%s' is missing", key);
	if (found->kind != kind)
		return error_new(ERR_INPUT, "'%s' must be %s, not %s", key, names[kind], names[found->kind]);
	*out = found;
	return NULL;
}

static json_t *number_json(const struct value *value)
{
	int64_t whole;
	if (text_to_i64(value->text, &whole))
		return json_integer(whole);
	return isfinite(value->number) && strpbrk(value->text, ".eE") ? json_real(value->number)
								      : json_text(value->text);
}

json_t *value_json(const struct value *value) /* NOLINT(misc-no-recursion): at most REPORT_MAX_DEPTH deep. */
{
	switch (value->kind) {
	case VALUE_NULL:
		return json_null();
	case VALUE_BOOL:
		return json_boolean(value->number != 0);
	case VALUE_NUMBER:
		return number_json(value);
	case VALUE_TEXT:
		return json_text(value->text);
	default:
		break;
	}
	json_t *container = allocated(value->kind == VALUE_LIST ? json_array() : json_object());
	value_for_each(item, value)
	{
		if (value->kind == VALUE_LIST)
			json_push(container, value_json(item));
		else
			json_put(container, item->key, value_json(item));
	}
	return container;
}

static bool in_tests(const struct tree_builder *builder)
{
	return builder->depth >= ENTRY_DEPTH && builder->open[ENTRY_DEPTH - 1].parent == builder->tree->tests;
}

static struct arena *arena_for(struct tree_builder *builder, size_t bytes)
{
	if (!in_tests(builder))
		return &builder->tree->arena;
	builder->tree->entry_bytes += bytes;
	return &builder->tree->entry_arena;
}

static const char *keep_text(struct tree_builder *builder, struct bytes text)
{
	return text.size ? arena_text_n(arena_for(builder, text.size), (const char *)text.data, text.size) : "";
}

void tree_key(struct tree_builder *builder, struct bytes key)
{
	builder->key = keep_text(builder, key);
	if (!text_is_utf8(builder->key)) {
		AUTO_FREE char *valid = text_as_utf8(builder->key);
		builder->key = keep_text(builder, bytes_of_text(valid));
	}
}

void tree_set_line(struct tree_builder *builder, size_t line)
{
	builder->line = line;
}

static void drop_entries(struct tree *tree)
{
	arena_clear(&tree->entry_arena);
	vector_clear(&tree->entries);
	tree->entry_bytes = 0;
}

static struct error *name_entry(struct error *err, const struct tree *tree, size_t index)
{
	return error_wrap(err, "%s[%zu]", tree->tests->key, index);
}

static struct error *finish_value(struct tree_builder *builder, const struct value *value)
{
	struct tree *tree = builder->tree;
	if (builder->depth != ENTRY_DEPTH || !in_tests(builder))
		return NULL;
	assert(tree->tests);
	if (tree->tests->count > REPORT_MAX_VALUES)
		return error_new(ERR_LIMIT, "more than the limit of %d entries", REPORT_MAX_VALUES);
	builder->entry_values = 0;
	tree->has_dropped_entries |= tree->entry_bytes > builder->most_entry_bytes;
	if (!tree->has_dropped_entries) {
		vector_push(&tree->entries, { .value = value, .line = builder->line });
		return NULL;
	}
	if (builder->visit)
		TRY(name_entry(builder->visit(builder->context, value), tree, tree->tests->count - 1));
	if (tree->entry_bytes > STREAMED_ENTRY_BYTES)
		drop_entries(tree);
	return NULL;
}

static void attach(struct tree_builder *builder, struct value *value)
{
	if (!builder->depth) {
		builder->tree->root = value;
		return;
	}
	__auto_type level = &builder->open[builder->depth - 1];
	level->parent->count++;
	if (level->parent == builder->tree->tests)
		return;
	*(level->last ? &level->last->next : &level->parent->first) = value;
	level->last = value;
}

static bool is_list_key(const struct tree *tree, const char *key)
{
	return tree->list_key ? text_equal(key, tree->list_key) : text_equal(key, "tests") || text_equal(key, "Tests");
}

struct error *tree_add(struct tree_builder *builder, enum value_kind kind, struct bytes text, double number)
{
	size_t most_values = builder->tree->most_entry_values ?: REPORT_MAX_ENTRY_VALUES;
	if (++*(in_tests(builder) ? &builder->entry_values : &builder->outer_values) > most_values)
		return error_new(ERR_LIMIT, "more than the limit of %zu values in one entry", most_values);
	struct value *value = arena_alloc(arena_for(builder, sizeof *value), 1, sizeof *value);
	*value = (struct value){
		.kind = kind, .key = TAKE(builder->key), .text = keep_text(builder, text), .number = number
	};
	attach(builder, value);
	if (kind != VALUE_LIST && kind != VALUE_OBJECT)
		return finish_value(builder, value);

	if (builder->depth == REPORT_MAX_DEPTH)
		return error_new(ERR_LIMIT, "nested deeper than the limit of %d levels", REPORT_MAX_DEPTH);
	if (builder->depth == 1 && kind == VALUE_LIST && is_list_key(builder->tree, value->key)) {
		if (builder->tree->tests)
			return error_new(ERR_INPUT, "'%s' is given twice", value->key);
		builder->tree->tests = value;
	}
	builder->open[builder->depth].parent = value;
	builder->open[builder->depth++].last = NULL;
	return NULL;
}

struct error *tree_close(struct tree_builder *builder)
{
	builder->depth--;
	return finish_value(builder, builder->open[builder->depth].parent);
}

static int first_character(struct bytes content)
{
	content = text_skip_bom(content);
	for (size_t i = 0; i < content.size; i++)
		if (!isspace(content.data[i]))
			return content.data[i];
	return 0;
}

bool is_tree(struct bytes content)
{
	int first = first_character(content);
	return first == '{' || first == '[' || first == '<';
}

bool is_json_object(struct bytes content)
{
	return first_character(content) == '{';
}

static struct error *parse(struct bytes content, struct tree_builder *builder)
{
	builder->tree->content = content;
	content = text_skip_bom(content);
	TRY(first_character(content) == '<' ? tree_parse_plist(content, builder) : tree_parse_json(content, builder));
	return builder->tree->root ? NULL : error_new(ERR_INPUT, "it holds no value");
}

struct error *tree_read(struct bytes content, size_t most_entry_bytes, struct tree *out)
{
	return parse(content, &(struct tree_builder){ .tree = out, .most_entry_bytes = most_entry_bytes });
}

void tree_clear(struct tree *tree)
{
	drop_entries(tree);
	arena_clear(&tree->arena);
	*tree = (struct tree){ 0 };
}

struct error *tree_visit_entries(const struct tree *tree, entry_visitor *visit, void *context)
{
	if (tree->has_dropped_entries) {
		AUTO_TREE again = { .list_key = tree->list_key,
				    .most_entry_values = tree->most_entry_values,
				    .has_dropped_entries = true };
		return parse(tree->content,
			     &(struct tree_builder){ .tree = &again, .visit = visit, .context = context });
	}
	for (size_t i = 0; i < tree->entries.count; i++) {
		const struct tree_entry *entry = &tree->entries.items[i];
		struct error *err = name_entry(visit(context, entry->value), tree, i);
		TRY(entry->line ? error_wrap(err, "line %zu", entry->line) : err);
	}
	return NULL;
}

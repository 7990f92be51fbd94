/* lit.c: the results that `lit -o` writes, under the names that LNT gives their tests and metrics. */
#include "base/text.h"
#include "formats/report/builder.h"
#include "model/new_metrics.h"

static const struct {
	const char *lit, *metric;
	bool of_link;
} metrics[] = {
	{ .lit = "compile_time", .metric = "compile_time" },
	{ .lit = "exec_time", .metric = "execution_time" },
	{ .lit = "score", .metric = "score" },
	{ .lit = "hash", .metric = "hash" },
	{ .lit = "size..text", .metric = "code_size" },
	{ .lit = "size.__text", .metric = "code_size" },
	{ .lit = "mem_bytes", .metric = "mem_bytes" },
	{ .lit = "link_time", .metric = "compile_time", .of_link = true },
	{ .lit = "link_mem_bytes", .metric = "mem_bytes", .of_link = true },
};

bool is_lit_results(const struct tree *tree)
{
	static const char code[] = "\"code\"";
	const struct value *root = tree->root;
	return value_is(value_get(root, "tests"), VALUE_LIST) && !value_get(root, "machine") &&
	       !value_get(root, "run") &&
	       (value_get(root, "__version__") || memmem(tree->content.data, tree->content.size, code, strlen(code)));
}

static bool is_one_of(const char *word, const char *const *words)
{
	while (*words && strcasecmp(word, *words) != 0)
		words++;
	return *words != NULL;
}

/* An LNT report beside the results was made from them, so its tests have these values already. */
static struct error *add_unless_reported(struct builder *builder, const char *name, const char *metric,
					 const struct value *value)
{
	size_t test;
	TRY(builder_test(builder, name, &test));
	return builder->progress.items[test].in_lnt_report ? NULL : builder_append(builder, test, metric, value);
}

struct lit_reader {
	struct builder *builder;
	struct names left_out;
};

static bool has_own_rule(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(metrics); i++)
		if (text_equal(key, metrics[i].lit))
			return true;
	return text_equal(key, "profile");
}

/* What LNT drops: the sizes of the sections, the compiler's statistics and a benchmark's own numbers. */
static struct error *add_other_metrics(struct lit_reader *reader, const char *name, const struct value *given)
{
	struct builder *builder = reader->builder;
	const struct names *known = &builder->report->run->metric_names;
	size_t test = SIZE_MAX;
	uint32_t sample = 0;
	value_for_each(value, given)
	{
		if (has_own_rule(value->key) || value->kind == VALUE_NULL)
			continue;
		size_t number = known->list.count;
		names_find(known, value->key, &number);
		/* The statistics may be more than a suite or a report can have, and must leave room for the usual
		 * metrics. */
		if (value->kind != VALUE_NUMBER || (number == known->list.count && number >= SUITE_MAX_METRICS) ||
		    strlen(value->key) > METRIC_MAX_NAME) {
			names_add(&reader->left_out, value->key);
			continue;
		}
		if (test == SIZE_MAX) {
			TRY(builder_test(builder, name, &test));
			sample = builder->progress.items[test].lit_entries++;
		}
		bool is_size = text_equal(value->key, "size") || text_after(value->key, "size.");
		if (is_size && number == known->list.count)
			builder_describe(builder, (struct suite_metric){ .name = value->key,
									 .unit = "bytes",
									 .unit_abbrev = "b",
									 .watch = WATCH_NO });
		if (number >= builder->metrics_before_lit)
			TRY(builder_add(builder, test, value->key, sample, value));
		else
			TRY(add_unless_reported(builder, name, value->key, value));
	}
	return NULL;
}

static struct error *note_recording(struct builder *builder, const char *test, const char *path)
{
	if (strlen(test) > REPORT_MAX_NAME || strlen(path) > REPORT_MAX_PATH)
		return error_new(ERR_LIMIT, "'name' or 'profile' is longer than its limit, which is %d or %d bytes",
				 REPORT_MAX_NAME, REPORT_MAX_PATH);
	struct report *report = builder->report;
	AUTO_FREE char *pair = xasprintf("%s\n%s", test, path);
	if (names_add(&builder->recordings_named, pair) == report->recordings.count)
		vector_push(&report->recordings,
			    (struct named_recording){ .test = arena_text(&report->run->arena, test),
						      .path = arena_text(&report->run->arena, path) });
	return NULL;
}

static struct error *read_entry(void *context, const struct value *entry)
{
	static const char *const not_run[] = { "UNSUPPORTED", "SKIPPED", "EXCLUDED", "NOCHANGE", NULL };
	static const char *const passed[] = { "PASS", "XFAIL", "XPASS", "FLAKYPASS", NULL };
	static const struct value failed = { .kind = VALUE_NUMBER, .number = 1 };
	struct lit_reader *reader = context;
	struct builder *builder = reader->builder;
	const struct value *full = NULL, *code = NULL, *given = value_get(entry, "metrics");
	TRY(value_need(entry, "name", VALUE_TEXT, &full));
	TRY(value_need(entry, "code", VALUE_TEXT, &code));
	if (!*code->text || code->text[strspn(code->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_")])
		return error_new(ERR_INPUT, "'code' must be a word such as PASS or FAIL, not '%.40s'", code->text);
	const char *after_suite = strstr(full->text, " :: ");
	AUTO_FREE char *name = text_as_utf8(after_suite ? after_suite + strlen(" :: ") : full->text);
	if (text_ends_with(name, ".test"))
		*strrchr(name, '.') = '\0';
	AUTO_FREE char *link_name = xasprintf("%s-link", name);

	for (size_t i = 0; i < COUNT_OF(metrics); i++) {
		const struct value *value = value_get(given, metrics[i].lit);
		if (value)
			TRY(add_unless_reported(builder, metrics[i].of_link ? link_name : name, metrics[i].metric,
						value));
	}
	if (value_is(given, VALUE_OBJECT))
		TRY(add_other_metrics(reader, name, given));
	const struct value *profile = value_get(given, "profile");
	if (value_is(profile, VALUE_TEXT))
		TRY(note_recording(builder, name, profile->text));
	if (is_one_of(code->text, passed) || is_one_of(code->text, not_run))
		return NULL;
	return add_unless_reported(
		builder, name, strcasecmp(code->text, "NOEXE") == 0 ? "compile_status" : "execution_status", &failed);
}

struct error *read_lit_results(struct builder *builder, const struct tree *tree)
{
	struct lit_reader reader = { .builder = builder };
	struct error *err = tree_visit_entries(tree, read_entry, &reader);
	size_t count = reader.left_out.list.count;
	if (count)
		builder_warn(
			builder, builder->file_name,
			"left out %zu metric%s, such as %.100s: only numbers are kept, and only in the first %d metrics",
			count, plural(count), reader.left_out.list.items[0], SUITE_MAX_METRICS);
	names_clear(&reader.left_out);
	return err;
}

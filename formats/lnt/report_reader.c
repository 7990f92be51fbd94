/* report_reader.c: LNT's report formats 0, 1 and 2. */
#include <ctype.h>

#include "base/text.h"
#include "formats/lnt/fields.h"
#include "formats/lnt/version.h"
#include "formats/report/builder.h"
#include "formats/report/date.h"

#define MICROBENCHMARK ".test:"
#define LATEST_DATE 253402300800.0 /* The end of the year 9999. */

struct reader {
	struct builder *builder;
	const char *tag; /* The suite of formats 0 and 1. */
	/* The entries that have nothing but a name and a profile. The profiles are indexed by the name's number. */
	struct names standalone_names;
	VECTOR(struct bytes) standalone_profiles;
};

static void reader_clear(struct reader *reader)
{
	names_clear(&reader->standalone_names);
	vector_clear(&reader->standalone_profiles);
}

static struct error *read_date(const struct value *run, const char *key, double *out)
{
	const struct value *value = value_get(run, key);
	if (!value || (value->kind == VALUE_TEXT && !*value->text))
		return NULL;
	if (value->kind == VALUE_NUMBER && value->number >= 0 && value->number < LATEST_DATE)
		*out = value->number;
	else if (!date_parse(value->text, out))
		return error_new(ERR_INPUT, "'%s' must be a date such as 2026-01-31T02:00:00, not '%.40s'", key,
				 value->text);
	return NULL;
}

static struct error *read_dates(struct run *run, const struct value *object, const char *start_key, const char *end_key)
{
	double start = 0, end = 0;
	TRY(read_date(object, start_key, &start));
	TRY(read_date(object, end_key, &end));
	if (start != 0 && (run->start_time == 0 || start < run->start_time))
		run->start_time = start;
	if (start != 0 || end != 0)
		run->end_time = MAX(run->end_time, end != 0 ? end : start);
	return NULL;
}

static struct error *check_length(const char *what, const char *text)
{
	if (text && strlen(text) > REPORT_MAX_NAME)
		return error_new(ERR_LIMIT, "%s is longer than the limit of %d bytes", what, REPORT_MAX_NAME);
	return NULL;
}

static struct error *read_machine_name(struct run *run, const struct value *machine, const char *key)
{
	const struct value *name = NULL;
	/* The submitter may name it instead. */
	if (!value_get(machine, key))
		return NULL;
	TRY(error_wrap(value_need(machine, key, VALUE_TEXT, &name), "%s", machine->key));
	TRY(check_length("the machine's name", name->text));
	if (run->machine && !text_equal(run->machine, name->text))
		return error_new(ERR_INPUT, "is of machine %s, but another report of the run is of %s", name->text,
				 run->machine);
	run->machine = arena_text(&run->arena, name->text);
	return NULL;
}

/* `fields` may be NULL. `left_out` ends with NULL. */
static void copy_fields(const struct value *fields, const char *const *left_out, json_t *out)
{
	if (!value_is(fields, VALUE_OBJECT))
		return;
	value_for_each(field, fields) json_put(out, field->key, value_json(field));
	for (; *left_out; left_out++)
		json_object_del(out, *left_out);
}

/* LNT, too, refuses a report whose schema is not the suite that it is sent to. */
static struct error *read_schema(struct builder *builder, const struct value *root)
{
	struct run *run = builder->report->run;
	const struct value *schema = NULL;
	if (!value_get(root, "schema"))
		return NULL;
	TRY(value_need(root, "schema", VALUE_TEXT, &schema));
	TRY(check_length("'schema'", schema->text));
	const char *suite = builder->suite ?: run->suite;
	if (suite && !text_equal(suite, schema->text))
		return error_new(ERR_INPUT, "its 'schema' is the suite %.100s, so it cannot go into the suite %.100s",
				 schema->text, suite);
	builder->suite = run->suite = arena_text(&run->arena, schema->text);
	return NULL;
}

static void rename_field(json_t *fields, const char *from, const char *to)
{
	json_t *value = json_object_get(fields, from);
	if (!value)
		return;
	json_put(fields, to, json_incref(value));
	json_object_del(fields, from);
}

static struct error *keep_standalone_profile(struct reader *reader, const char *name, const struct value *encoded)
{
	struct bytes profile;
	TRY(error_wrap(builder_decode_profile(reader->builder, encoded, &profile), "test %.200s: profile", name));
	if (names_add(&reader->standalone_names, name) == reader->standalone_profiles.count)
		vector_push(&reader->standalone_profiles, profile);
	return NULL;
}

/* A profile goes to the test of its name and to that test's microbenchmarks. If there is neither, the test is added. */
static struct error *assign_standalone_profiles(struct reader *reader)
{
	struct builder *builder = reader->builder;
	const struct run *run = builder->report->run;
	if (!reader->standalone_profiles.count)
		return NULL;
	AUTO_FREE bool *is_assigned = xcalloc(reader->standalone_profiles.count, sizeof *is_assigned);
	for (size_t test = 0, number; test < run->tests.count; test++) {
		const char *name = run->tests.items[test].name, *parent_end = strstr(name, MICROBENCHMARK);
		AUTO_FREE char *parent = parent_end ? xstrndup(name, (size_t)(parent_end - name)) : NULL;
		if (!names_find(&reader->standalone_names, name, &number) &&
		    !(parent && names_find(&reader->standalone_names, parent, &number)))
			continue;
		is_assigned[number] = true;
		TRY(builder_set_profile(builder, test, reader->standalone_profiles.items[number]));
	}
	for (size_t number = 0, test; number < reader->standalone_profiles.count; number++) {
		if (is_assigned[number])
			continue;
		TRY(builder_test(builder, reader->standalone_names.list.items[number], &test));
		TRY(builder_set_profile(builder, test, reader->standalone_profiles.items[number]));
	}
	return NULL;
}

static struct error *read_entry(void *context, const struct value *entry)
{
	struct reader *reader = context;
	struct builder *builder = reader->builder;
	const struct value *name = NULL, *profile = value_get(entry, "profile");
	TRY(value_need(entry, "name", VALUE_TEXT, &name));
	if (entry->count > REPORT_MAX_METRICS)
		return error_new(ERR_LIMIT, "more than the limit of %d metrics", REPORT_MAX_METRICS);
	if (entry->count == 2 && profile)
		return keep_standalone_profile(reader, name->text, profile);

	size_t test;
	TRY(builder_test(builder, name->text, &test));
	builder->progress.items[test].in_lnt_report = true;
	uint32_t first = builder->progress.items[test].samples;
	value_for_each(metric, entry)
	{
		bool is_label = text_equal(metric->key, "name") || text_equal(metric->key, "id") ||
				text_ends_with(metric->key, "_id");
		if (!is_label && value_get(entry, metric->key) == metric)
			TRY(builder_add(builder, test, metric->key, first, metric));
	}
	return NULL;
}

static struct error *read_machine_and_run(struct run *run, const struct value *root, json_t *machine_fields,
					  json_t *fields)
{
	static const char *const not_of_machine[] = { "name", "id", NULL };
	static const char *const not_of_run[] = { "start_time",	   "end_time",	    "id",
						  "order_by",	   "order_id",	    "machine_id",
						  "imported_from", "simple_run_id", NULL };
	const struct value *machine = NULL, *info = NULL, *tests;
	TRY(value_need(root, "machine", VALUE_OBJECT, &machine));
	TRY(value_need(root, "run", VALUE_OBJECT, &info));
	TRY(value_need(root, "tests", VALUE_LIST, &tests));
	TRY(read_machine_name(run, machine, "name"));
	copy_fields(machine, not_of_machine, machine_fields);
	copy_fields(info, not_of_run, fields);
	return error_wrap(read_dates(run, info, "start_time", "end_time"), "run");
}

static struct error *read_old_entry(void *context, const struct value *entry)
{
	struct reader *reader = context;
	const struct value *full = NULL, *data = NULL, *info = value_get(entry, "Info");
	TRY(value_need(entry, "Name", VALUE_TEXT, &full));
	TRY(value_need(entry, "Data", VALUE_LIST, &data));
	if (info && info->count)
		return error_new(ERR_INPUT, "the 'Info' of %.200s must be empty", full->text);
	const char *rest = text_after(full->text, reader->tag), *metric;
	AUTO_FREE char *name = rest && *rest == '.' ? split_metric(reader->tag, rest + 1, &metric) : NULL;
	if (!name)
		return error_new(ERR_INPUT, "'Name' must be %.100s.TEST.METRIC, not %.200s", reader->tag, full->text);
	size_t test;
	TRY(builder_test(reader->builder, name, &test));
	reader->builder->progress.items[test].in_lnt_report = true;
	return builder_append(reader->builder, test, metric, data);
}

static void trim_field(json_t *fields, const char *key)
{
	const char *text = json_get_text(fields, key);
	if (!text)
		return;
	text += strspn(text, " \t\r\n");
	size_t length = strlen(text);
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	json_put(fields, key, allocated(json_stringn(text, length)));
}

static struct error *read_old_machine_and_run(struct reader *reader, const struct value *root, json_t *machine_fields,
					      json_t *fields)
{
	static const char *const none[] = { NULL }, *const not_of_run[] = { "__report_version__", "tag", NULL };
	struct run *run = reader->builder->report->run;
	const struct value *machine = NULL, *outer = NULL, *info = NULL, *tag = NULL, *tests;
	TRY(value_need(root, "Machine", VALUE_OBJECT, &machine));
	TRY(value_need(root, "Run", VALUE_OBJECT, &outer));
	TRY(value_need(root, "Tests", VALUE_LIST, &tests));
	TRY(error_wrap(value_need(outer, "Info", VALUE_OBJECT, &info), "Run"));
	TRY(error_wrap(value_need(info, "tag", VALUE_TEXT, &tag), "Run.Info"));
	const struct value *version = value_get(info, "__report_version__");
	bool oldest = !version || text_equal(version->text, "0");
	if (!oldest && !text_equal(version->text, "1"))
		return error_new(ERR_INPUT, "'__report_version__' must be 0 or 1, not '%.40s'", version->text);
	TRY(check_length("'tag'", tag->text));
	reader->tag = run->suite = arena_text(&run->arena, tag->text);
	TRY(read_machine_name(run, machine, "Name"));
	copy_fields(value_get(machine, "Info"), none, machine_fields);
	copy_fields(info, not_of_run, fields);
	if (oldest)
		trim_field(fields, "run_order");
	rename_field(fields, "run_order", DEFAULT_ORDER_FIELD);
	rename_field(machine_fields, "name", "hostname");
	if (text_equal(tag->text, "compile")) {
		rename_field(machine_fields, "hw.model", "hardware");
		rename_field(machine_fields, "kern.version", "os_version");
	}
	return error_wrap(read_dates(run, outer, "Start Time", "End Time"), "Run");
}

struct error *read_lnt_report(struct builder *builder, const struct tree *tree)
{
	const struct value *root = tree->root;
	struct run *run = builder->report->run;
	const struct value *version = value_get(root, LNT_VERSION_KEY);
	bool old = !value_get(root, "run") && (value_get(root, "Run") || value_get(root, "Machine"));
	if (!old && version && (version->kind != VALUE_TEXT || !text_equal(version->text, LNT_FORMAT_VERSION)))
		return error_new(ERR_INPUT,
				 "'" LNT_VERSION_KEY "' must be the string \"" LNT_FORMAT_VERSION "\", not %.40s",
				 version->text);

	__attribute__((cleanup(reader_clear))) struct reader reader = { .builder = builder };
	AUTO_JSON machine_fields = json_object();
	AUTO_JSON fields = json_object();
	TRY(old ? read_old_machine_and_run(&reader, root, machine_fields, fields)
		: read_machine_and_run(run, root, machine_fields, fields));
	TRY(read_schema(builder, root));
	const char *order = json_get_text(fields, DEFAULT_ORDER_FIELD),
		   *earlier = json_get_text(run->fields, DEFAULT_ORDER_FIELD);
	TRY(check_length("the order", order));
	if (order && earlier && !text_equal(order, earlier))
		return error_new(ERR_INPUT,
				 "is of order %.100s, but another report of the run is of %.100s; give each by itself",
				 order, earlier);
	json_object_update_missing(run->machine_fields, machine_fields);
	json_object_update_missing(run->fields, fields);
	TRY(lnt_check_fields(run->machine_fields, "machine"));
	TRY(lnt_check_fields(run->fields, "run"));

	TRY(tree_visit_entries(tree, old ? read_old_entry : read_entry, &reader));
	return assign_standalone_profiles(&reader);
}

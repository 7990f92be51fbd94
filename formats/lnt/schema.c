#include "formats/lnt/schema.h"

#include <ctype.h>
#include <yaml.h>

#include "base/text.h"
#include "formats/lnt/version.h"
#include "formats/report/report.h"

struct reader {
	yaml_document_t document;
	struct suite *suite;
	struct names metrics, run_fields, machine_fields;
};

static struct error *syntax_error(const yaml_parser_t *parser)
{
	return error_new(ERR_INPUT, "line %zu: not YAML: %s", parser->problem_mark.line + 1,
			 parser->problem ?: "unreadable");
}

/* The depth is checked before loading, since libyaml's time grows with the square of the depth. */
static struct error *check_depth(yaml_parser_t *parser)
{
	int depth = 0;
	for (yaml_event_type_t type = YAML_NO_EVENT; type != YAML_STREAM_END_EVENT;) {
		yaml_event_t event;
		if (!yaml_parser_parse(parser, &event))
			return syntax_error(parser);
		type = event.type;
		yaml_event_delete(&event);
		depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
		depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
		if (depth > SCHEMA_MAX_DEPTH)
			return error_new(ERR_LIMIT, "nested deeper than the limit of %d levels", SCHEMA_MAX_DEPTH);
	}
	return NULL;
}

/* If `document` is NULL, this only checks the syntax and the depth. */
static struct error *parse(struct bytes yaml, yaml_document_t *document)
{
	yaml_parser_t parser;
	if (!yaml_parser_initialize(&parser))
		allocated(NULL);
	yaml_parser_set_input_string(&parser, yaml.size ? yaml.data : (const uint8_t *)"", yaml.size);
	struct error *err = NULL;
	if (!document)
		err = check_depth(&parser);
	else if (!yaml_parser_load(&parser, document))
		err = syntax_error(&parser);
	yaml_parser_delete(&parser);
	return err;
}

static struct error *key_error(const yaml_node_t *node, const char *key, const char *complaint)
{
	return error_new(ERR_INPUT, "line %zu: '%.100s' %s", node->start_mark.line + 1, key, complaint);
}

static const char *text_of(const yaml_node_t *node)
{
	return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : NULL;
}

static bool is_null(const yaml_node_t *node)
{
	const char *text = text_of(node);
	return text && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	       (!*text || text_equal(text, "~") || strcasecmp(text, "null") == 0);
}

/* *out is NULL if it is absent or null. */
static struct error *find(struct reader *r, const yaml_node_t *mapping, const char *key, const yaml_node_t **out)
{
	*out = NULL;
	if (mapping->type != YAML_MAPPING_NODE)
		return key_error(mapping, key, "is missing: want lines of KEY: VALUE");
	for (yaml_node_pair_t *pair = mapping->data.mapping.pairs.start; pair < mapping->data.mapping.pairs.top;
	     pair++) {
		const yaml_node_t *name = yaml_document_get_node(&r->document, pair->key);
		if (!text_equal(text_of(name), key))
			continue;
		if (*out)
			return key_error(name, key, "is given twice");
		*out = yaml_document_get_node(&r->document, pair->value);
	}
	if (*out && is_null(*out))
		*out = NULL;
	return NULL;
}

static struct error *read_text(struct reader *r, const yaml_node_t *mapping, const char *key, const char **out)
{
	const yaml_node_t *node;
	TRY(find(r, mapping, key, &node));
	if (node && (!text_of(node) || node->data.scalar.length > REPORT_MAX_NAME))
		return key_error(node, key, "must be a short text");
	*out = node ? arena_text(&r->suite->arena, text_of(node)) : NULL;
	return NULL;
}

static struct error *read_flag(struct reader *r, const yaml_node_t *mapping, const char *key, bool *out)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
	const char *text = NULL;
	TRY(read_text(r, mapping, key, &text));
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		*out = i % 2;
		if (!text || strcasecmp(text, words[i]) == 0)
			return NULL;
	}
	return key_error(mapping, key, "must be true or false");
}

/* `taken` has the list's earlier names, and is NULL for the suite's own name. */
static struct error *read_name(struct reader *r, const yaml_node_t *mapping, struct names *taken, const char **out)
{
	TRY(read_text(r, mapping, "name", out));
	if (!*out || !**out)
		return key_error(mapping, "name", "is missing");
	/* Names go into URLs and JSON keys as they are. */
	for (const char *at = *out; *at; at++)
		if (iscntrl((unsigned char)*at) || strchr(taken ? "\"\\" : "\"\\/?#% ", *at))
			return key_error(mapping, *out, "has a character that a name may not have");
	if (taken && names_find(taken, *out, NULL))
		return key_error(mapping, *out, "is listed twice");
	if (taken)
		names_add(taken, *out);
	return NULL;
}

static struct error *read_metric(struct reader *r, const yaml_node_t *item)
{
	struct suite_metric *metric = vector_add(&r->suite->metrics);
	const char *type = NULL;
	TRY(read_name(r, item, &r->metrics, &metric->name));
	if (metric_name_is_reserved(metric->name))
		return key_error(item, metric->name, "means something else in a report, and cannot be a metric");
	TRY(read_text(r, item, "type", &type));
	if (type && !metric_type_parse(type, &metric->type))
		return key_error(item, "type", "must be Real, Status or Hash");
	TRY(read_text(r, item, "display_name", &metric->display_name));
	TRY(read_text(r, item, "unit", &metric->unit));
	TRY(read_text(r, item, "unit_abbrev", &metric->unit_abbrev));
	TRY(read_flag(r, item, "bigger_is_better", &metric->bigger_is_better));
	return read_flag(r, item, "ignore_same_hash", &metric->ignore_same_hash);
}

static struct error *read_run_field(struct reader *r, const yaml_node_t *item)
{
	const char *name = NULL;
	bool is_order = false;
	TRY(read_name(r, item, &r->run_fields, &name));
	TRY(read_flag(r, item, "order", &is_order));
	vector_push(is_order ? &r->suite->order_fields : &r->suite->run_fields, name);
	return NULL;
}

static struct error *read_machine_field(struct reader *r, const yaml_node_t *item)
{
	return read_name(r, item, &r->machine_fields, vector_add(&r->suite->machine_fields));
}

static struct error *read_list(struct reader *r, const yaml_node_t *root, const char *key,
			       struct error *(*read_item)(struct reader *r, const yaml_node_t *item))
{
	const yaml_node_t *list;
	TRY(find(r, root, key, &list));
	if (!list)
		return NULL;
	if (list->type != YAML_SEQUENCE_NODE)
		return key_error(list, key, "must be a list");
	if (list->data.sequence.items.top - list->data.sequence.items.start > REPORT_MAX_METRICS)
		return error_new(ERR_LIMIT, "'%s' has more than the limit of %d entries", key, REPORT_MAX_METRICS);
	for (yaml_node_item_t *item = list->data.sequence.items.start; item < list->data.sequence.items.top; item++)
		TRY(error_wrap(read_item(r, yaml_document_get_node(&r->document, *item)), "%s", key));
	return NULL;
}

static struct error *read_suite(struct reader *r)
{
	const yaml_node_t *root = yaml_document_get_root_node(&r->document);
	const char *version = NULL;
	if (!root)
		return error_new(ERR_INPUT, "is empty");
	TRY(read_text(r, root, LNT_VERSION_KEY, &version));
	if (!text_equal(version, LNT_FORMAT_VERSION))
		return key_error(root, LNT_VERSION_KEY, "must be '" LNT_FORMAT_VERSION "'");
	TRY(read_name(r, root, NULL, &r->suite->name));
	TRY(read_list(r, root, "metrics", read_metric));
	TRY(read_list(r, root, "run_fields", read_run_field));
	TRY(read_list(r, root, "machine_fields", read_machine_field));
	if (!r->suite->metrics.count)
		return key_error(root, "metrics", "must list a metric");
	return r->suite->order_fields.count ? NULL
					    : key_error(root, "run_fields", "must list a field with 'order: true'");
}

struct error *schema_read(struct bytes yaml, struct suite **out)
{
	if (yaml.size > SCHEMA_MAX_BYTES)
		return error_new(ERR_LIMIT, "larger than the limit of %d MiB", SCHEMA_MAX_BYTES >> 20);
	SCOPED(suite) suite = suite_new("");
	struct reader r = { .suite = suite };
	yaml = text_skip_bom(yaml);
	TRY(parse(yaml, NULL));
	TRY(parse(yaml, &r.document));
	struct error *err = read_suite(&r);
	yaml_document_delete(&r.document);
	names_clear(&r.metrics);
	names_clear(&r.run_fields);
	names_clear(&r.machine_fields);
	TRY(err);
	*out = TAKE(suite);
	return NULL;
}

static void add_fields(json_t *list, struct strings names, bool order)
{
	vector_for_each(name, &names)
		json_push(list, json_pack("{so so*}", "name", json_text(*name), "order", order ? json_true() : NULL));
}

json_t *schema_json(const struct suite *suite)
{
	json_t *metrics = json_array(), *run_fields = json_array(), *machine_fields = json_array();
	vector_for_each(metric, &suite->metrics)
		json_push(metrics,
			  json_pack("{ss ss ss? ss? ss? sb sb}", "name", metric->name, "type",
				    metric_type_name(metric->type), "display_name", metric->display_name, "unit",
				    metric->unit, "unit_abbrev", metric->unit_abbrev, "bigger_is_better",
				    metric->bigger_is_better, "ignore_same_hash", metric->ignore_same_hash));
	add_fields(run_fields, suite->order_fields, true);
	add_fields(run_fields, suite->run_fields, false);
	add_fields(machine_fields, suite->machine_fields, false);
	return allocated(json_pack("{ss ss so so so}", LNT_VERSION_KEY, LNT_FORMAT_VERSION, "name", suite->name,
				   "metrics", metrics, "run_fields", run_fields, "machine_fields", machine_fields));
}

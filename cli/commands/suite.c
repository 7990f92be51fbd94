/* suite.c: the commands that manage suites. */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/print.h"
#include "db/suites.h"
#include "formats/lnt/schema.h"
#include "views/lists.h"

static struct error *add(struct args *args)
{
	const char *path = args->operands.items[0];
	AUTO_BUFFER yaml = { 0 };
	SCOPED(suite) suite = NULL;
	SCOPED(db) db = NULL;
	bool created;
	TRY(file_read(path, SCHEMA_MAX_BYTES, &yaml));
	TRY(error_wrap(schema_read(buffer_bytes(&yaml), &suite), "%s", path));
	TRY(database_open(args, &db));
	TRY(suite_save(db, suite, &created));
	print_line("%s the suite %s", created ? "added" : "updated", suite->name);
	return NULL;
}

const struct command suite_add_command = {
	.name = "suite add",
	.operands = "SCHEMA",
	.least_operands = 1,
	.most_operands = 1,
	.summary = "add a suite, or metrics to one, from LNT's YAML schema",
	.details = "nts is built in. Metrics that a schema no longer lists are kept.",
	.example = "perfledger suite add size.yaml",
	.run = add,
};

static void print_suites(const struct nested_list *suites)
{
	AUTO_TABLE table = { 0 };
	table_header(&table, "NAME|>RUNS|METRICS");
	for (size_t suite = 0, metric = 0; suite < rows_count(suites->parents); suite++) {
		AUTO_BUFFER names = { 0 };
		for (; nested_list_has_child(suites, suite, metric); metric++)
			buffer_printf(&names, "%s%s", names.size ? ", " : "",
				      rows_text(suites->children, metric, SUITES_METRIC_NAME));
		table_cell(&table, "%s", rows_text(suites->parents, suite, SUITES_NAME));
		table_cell(&table, "%" PRId64, rows_i64(suites->parents, suite, SUITES_RUNS));
		table_cell(&table, "%s", buffer_text(&names));
	}
	table_print(&table);
}

static struct error *list(struct args *args)
{
	SCOPED(db) db = NULL;
	SCOPED(nested_list) suites = NULL;
	TRY(database_open(args, &db));
	TRY(suites_list(db, &suites));
	if (args_flag(args, "json")) {
		AUTO_JSON json = nested_list_json(suites);
		print_json(json);
	} else {
		print_suites(suites);
	}
	return NULL;
}

const struct command suite_list_command = {
	.name = "suite list",
	.summary = "list the suites and their metrics",
	.example = "perfledger suite list",
	.options = OPTIONS(OPTION_JSON),
	.run = list,
};

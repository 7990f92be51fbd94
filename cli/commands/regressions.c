/* regressions.c: the regressions and triage commands. */
#include "db/regressions.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "db/analysis/analysis.h"

static void print_revision(const json_t *group)
{
	print_line("%s (%s): %" PRId64 " regressed, %" PRId64 " improved", json_get_text(group, "order"),
		   json_get_text(group, "suite"), json_get_integer(group, "regressed"),
		   json_get_integer(group, "improved"));
	AUTO_TABLE table = { .indent = 2 };
	table_header(&table, ">ID|MACHINE|TEST|METRIC|>CHANGE|PREVIOUS|STATE|CULPRIT");
	size_t index;
	json_t *change;
	json_array_foreach(json_object_get(group, "changes"), index, change) {
		const json_t *culprit = json_array_get(json_object_get(change, "culprits"), 0);
		const char *bug = json_get_text(change, "bug");
		table_cell(&table, "%" PRId64, json_get_integer(change, "id"));
		table_cell(&table, "%s", json_get_text(change, "machine"));
		table_cell(&table, "%s", json_get_text(change, "test"));
		table_cell(&table, "%s", json_get_text(change, "metric"));
		table_cell(&table, "%s %s", json_get_text(change, "verdict"),
			   figure_change(number_at(change, "ratio")).text);
		table_cell(&table, "%s", json_get_text(change, "previous_order") ?: "");
		table_cell(&table, "%s%s%s%s", json_get_text(change, "state"),
			   text_at_is(change, "status", "provisional") ? ", provisional" : "", bug ? " " : "",
			   bug ?: "");
		table_cell(&table, "%s", json_get_text(culprit, "name") ?: "");
	}
	table_print(&table);
}

static struct error *list(struct args *args)
{
	SCOPED(db) db = NULL;
	AUTO_JSON changes = NULL;
	struct regression_query query = { .suite = args_text(args, "suite"),
					  .machine = args_text(args, "machine"),
					  .test = args_text(args, "test"),
					  .metric = args_text(args, "metric"),
					  .order = args_text(args, "order"),
					  .state = args_text(args, "state"),
					  .verdict = args_text(args, "verdict") };
	TRY(args_integer(args, "limit", 1, INT32_MAX, &query.limit));
	TRY(database_open(args, &db));
	TRY(analysis_catch_up_now(db));
	TRY(regressions_list(db, &query, &changes));
	if (args_flag(args, "json")) {
		print_json(changes);
		return NULL;
	}
	AUTO_JSON groups = regressions_group(changes);
	if (!json_array_size(groups))
		log_info("no such step has been found in any test's history");
	for (size_t i = 0; i < json_array_size(groups); i++) {
		if (i)
			print_blank_line();
		print_revision(json_array_get(groups, i));
	}
	return NULL;
}

const struct command regressions_command = {
	.name = "regressions",
	.summary = "list the steps in the tests' histories, by revision",
	.details =
		"Improvements are listed too. The cause of a step lies after the revision under PREVIOUS. A step at the latest "
		"order is provisional until a later one bears it out.",
	.example = "perfledger regressions --state open --verdict regressed",
	.options = OPTIONS({ .name = "state",
			     .value = "open|new|acknowledged|ignored|fixed",
			     .help = "only these; open is new or acknowledged" },
			   { .name = "verdict", .value = "regressed|improved", .help = "only these" },
			   { .name = "test", .value = "NAME", .help = "only this test" },
			   { .name = "metric", .value = "NAME", .help = "only this metric" }, OPTION_ONLY_MACHINE,
			   OPTION_ONLY_SUITE, OPTION_ONLY_ORDER,
			   { .name = "limit", .value = "N", .help = "only the latest N" }, OPTION_JSON),
	.run = list,
};

static struct error *triage(struct args *args)
{
	AUTO_VECTOR VECTOR(int64_t) ids = { 0 };
	vector_for_each(word, &args->operands)
		if (!text_to_i64(*word, vector_add(&ids)))
			return error_new(ERR_USAGE, "%s is not an id that `perfledger regressions` lists", *word);
	struct triage change = { ids.items, ids.count, args_text(args, "state"), args_text(args, "bug") };
	if (!change.state && !change.bug)
		return error_new(ERR_USAGE, "give --state, --bug or both");
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	return regressions_triage(db, &change);
}

const struct command triage_command = {
	.name = "triage",
	.operands = "ID...",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.summary = "set the state or the bug link of regressions",
	.details = "A regression that a later revision undoes becomes fixed by itself.",
	.example = "perfledger triage 12 13 --state acknowledged --bug https://bugs.example.org/4711",
	.options = OPTIONS({ .name = "state", .value = "new|acknowledged|ignored|fixed", .help = "the new state" },
			   { .name = "bug", .value = "URL", .help = "the bug's link; an empty one removes it" }),
	.run = triage,
};

/* regressions.c: the regressions and triage commands. */
#include "views/regressions.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/print/commit_range.h"
#include "cli/print/figures.h"
#include "cli/print/print.h"
#include "cli/reading.h"
#include "db/analysis/analysis.h"
#include "model/branch.h"
#include "views/regressions_reader.h"

enum { COMMITS_IN_OVERVIEW = 5 };

static const char *change_text(struct arena *arena, const struct regression *change)
{
	if (change->kind == KIND_FAILURE)
		return "keeps failing";
	return arena_printf(arena, "%s%s %s", change->kind == KIND_DRIFT ? "slowly " : "",
			    verdict_name(change->verdict), figure_change(change->ratio).text);
}

/* What changed in the machine, the function that explains most, and the commit. */
static void add_culprit(struct table *table, const struct regression *change)
{
	AUTO_BUFFER text = { 0 };
	for (size_t i = 0; i < change->machine_change_count; i++) {
		const struct changed_field *field = &change->machine_changes[i];
		buffer_printf(&text, "%s%s changed", i ? ", " : "the machine's ", field->name);
		if (field->before && field->after)
			buffer_printf(&text, " from %s to %s", field->before, field->after);
	}
	if (change->culprit_count)
		buffer_printf(
			&text, "%s%s%s%s", text.size ? "; " : "", culprit_label(&table->arena, change->culprits),
			change->culprits[0].same_code ? " (its code is unchanged)" : "",
			place_text(&table->arena, change->culprits[0].place.inlined, change->culprits[0].place.line));
	if (change->commit.hash)
		buffer_printf(&text, "%scommit %s%s%s", text.size ? "; " : "",
			      commit_short_name(&table->arena, change->commit.hash), change->commit.subject ? " " : "",
			      change->commit.subject ?: "");
	table_cell(table, "%s", buffer_text(&text));
}

static void add_row(struct table *table, const struct regression *change)
{
	table_cell(table, "%" PRId64, change->id);
	table_cell(table, "%s", series_label(&table->arena, change->machine, change->branch));
	table_cell(table, "%s", change->test);
	table_cell(table, "%s", change->metric);
	table_cell(table, "%s", change_text(&table->arena, change));
	const char *previous = change->previous_order ? commit_short_name(&table->arena, change->previous_order) : NULL;
	if (change->last_order)
		table_cell(table, "%s, until %s", previous ?: "-",
			   commit_short_name(&table->arena, change->last_order));
	else
		table_cell(table, "%s", previous ?: "");
	table_cell(table, "%s%s%s%s%s", change->state, change->status == STEP_PROVISIONAL ? ", provisional" : "",
		   change->muted ? ", muted" : "", change->bug ? " " : "", change->bug ?: "");
	add_culprit(table, change);
}

static void print_revision(const struct revision *revision, size_t most_commits)
{
	AUTO_TABLE table = { .indent = 2 };
	print_line("%s (%s): %zu regressed, %zu improved",
		   commit_short_name(&table.arena, revision->order ?: "deleted revisions"), revision->suite,
		   revision->regressed, revision->improved);
	table_header(&table, ">ID|MACHINE|TEST|METRIC|>CHANGE|PREVIOUS|STATE|CULPRIT");
	vector_for_each(change, &revision->changes)
		add_row(&table, *change);
	table_print(&table);
	AUTO_DOCUMENT document = { 0 };
	vector_for_each(change, &revision->changes)
		if (!(*change)->repeats_range)
			print_commit_range(&document, &(*change)->commits, most_commits);
}

static void print_revisions(const struct regressions *regressions)
{
	if (!regressions->list.count)
		log_info("no such change has been found in any test's history");
	for (size_t i = 0; i < regressions->revisions.count; i++) {
		if (i)
			print_blank_line();
		print_revision(&regressions->revisions.items[i],
			       regressions->revisions.count > 1 ? COMMITS_IN_OVERVIEW : LISTED_COMMITS);
	}
}

static struct error *load_entries(const struct reading *reading, const struct regression_query *query, json_t **out)
{
	const struct question question = {
		.path = "regressions",
		.options = QUESTION_OPTIONS("suite", "machine", "branch", "test", "metric", "order", "state", "kind",
					    "verdict", "limit"),
		.needs_analysis = true,
	};
	if (reading->remote)
		return reading_ask_json(reading, &question, JSON_ARRAY, out);
	SCOPED(regressions) regressions = NULL;
	TRY(analysis_catch_up_now(reading->db));
	TRY(regressions_load(reading->db, query, &regressions));
	*out = regressions_json(regressions);
	return NULL;
}

/* The tables are made from the JSON even on the database, so that they cannot differ from those of a server. */
static struct error *list(struct args *args)
{
	AUTO_READING reading = { 0 };
	AUTO_JSON entries = NULL;
	struct regression_query query = { .suite = args_text(args, "suite"),
					  .machine = args_text(args, "machine"),
					  .branch = args_text(args, "branch"),
					  .test = args_text(args, "test"),
					  .metric = args_text(args, "metric"),
					  .order = args_text(args, "order"),
					  .state = args_text(args, "state"),
					  .kind = args_text(args, "kind"),
					  .verdict = args_text(args, "verdict") };
	TRY(args_integer(args, "limit", 1, INT32_MAX, &query.limit));
	TRY(reading_open(args, &reading));
	TRY(load_entries(&reading, &query, &entries));
	if (args_flag(args, "json")) {
		print_json(entries);
		return NULL;
	}
	SCOPED(regressions) regressions = regressions_read(entries);
	print_revisions(regressions);
	return NULL;
}

const struct command regressions_command = {
	.name = "regressions",
	.summary = "list the lasting changes in the tests' histories, by revision",
	.details =
		"An entry is a step, a slow drift, a test that keeps failing, or a move of the whole suite. Improvements are "
		"listed too. The cause lies after the revision under PREVIOUS. An entry is provisional until later runs bear it "
		"out. Each range's commits are listed where they are known, and more of them for a single revision.",
	.example = "perfledger regressions --state open --verdict regressed",
	.options = OPTIONS({ .name = "state",
			     .value = "open|new|acknowledged|ignored|fixed|muted",
			     .help = "only these; open is new or acknowledged, and not muted" },
			   { .name = "kind", .value = "step|drift|failure|suite", .help = "only these" },
			   { .name = "verdict", .value = "regressed|improved", .help = "only these" },
			   { .name = "test", .value = "NAME", .help = "only this test" },
			   { .name = "metric", .value = "NAME", .help = "only this metric" }, OPTION_ONLY_MACHINE,
			   OPTION_ONLY_BRANCH, OPTION_ONLY_SUITE, OPTION_ONLY_ORDER,
			   { .name = "limit", .value = "N", .help = "only the latest N" }, OPTION_READ_SERVER,
			   OPTION_JSON),
	.run = list,
};

static void print_triaged(const struct rows *entries, size_t row, const char *asked_state)
{
	int64_t id = rows_i64(entries, row, TRIAGED_ID);
	const char *state = rows_text(entries, row, TRIAGED_STATE), *bug = rows_text(entries, row, TRIAGED_BUG);
	print_line("%" PRId64 " is %s%s%s%s", id, state, rows_bool(entries, row, TRIAGED_MUTED) ? ", muted" : "",
		   bug ? " " : "", bug ?: "");
	if (asked_state && !text_equal(state, asked_state))
		log_warning("%" PRId64 " was not marked %s: the revision %s undid it", id, asked_state,
			    rows_text(entries, row, TRIAGED_FIXED_ORDER));
}

static struct error *triage(struct args *args)
{
	AUTO_VECTOR VECTOR(int64_t) ids = { 0 };
	vector_for_each(word, &args->operands) {
		int64_t *id = vector_add(&ids);
		if (!text_to_i64(*word, id))
			return error_new(ERR_USAGE, "%s is not an id that `perfledger regressions` lists", *word);
	}
	struct triage change = {
		.ids = ids.items,
		.count = ids.count,
		.state = args_text(args, "state"),
		.bug = args_text(args, "bug"),
		.commit = args_text(args, "commit"),
	};
	if (!change.state && !change.bug && !change.commit)
		return error_new(ERR_USAGE, "give --state, --bug or --commit");
	SCOPED(db) db = NULL;
	TRY(database_open(args, &db));
	SCOPED(rows) entries = NULL;
	TRY(regressions_triage(db, &change, &entries));
	for (size_t row = 0; row < rows_count(entries); row++)
		print_triaged(entries, row, change.state);
	return NULL;
}

const struct command triage_command = {
	.name = "triage",
	.operands = "ID...",
	.least_operands = 1,
	.most_operands = ANY_NUMBER,
	.summary = "set the state, the bug link or the guilty commit of regressions",
	.details = "A regression that a later revision undoes becomes fixed by itself, and can then only be ignored. "
		   "Each entry is printed as it now is.",
	.example = "perfledger triage 12 13 --state acknowledged --bug https://bugs.example.org/4711",
	.options = OPTIONS(
		{ .name = "state", .value = "new|acknowledged|ignored|fixed", .help = "the new state" },
		{ .name = "bug", .value = "URL", .help = "the bug's link; an empty one removes it" },
		{ .name = "commit", .value = "HASH", .help = "the cause's whole hash; an empty one removes it" }),
	.run = triage,
};

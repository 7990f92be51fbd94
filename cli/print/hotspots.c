#include "cli/print/hotspots.h"

#include <math.h>

#include "base/file.h"
#include "base/names.h"
#include "cli/print/figures.h"
#include "model/functions/function_label.h"

enum { MOST_UNCHANGED_SYMBOLS = 10 };
#define LEAST_SHIFT_SHOWN 0.02

static const char *finding_text(enum finding finding)
{
	static const char *const texts[FINDING_UNKNOWN + 1] = {
		[FINDING_WITHIN_NOISE] = "within noise",
		[FINDING_TOO_SMALL] = "too small to matter",
		[FINDING_TOO_FEW_SAMPLES] = "too few samples to say",
		[FINDING_SAME_BINARY] = "same binary, so likely noise",
		[FINDING_ONE_SIDED] = "in one run only",
		[FINDING_FAILED] = "the test failed",
		[FINDING_COMMON_SHIFT] = "common shift",
		[FINDING_UNRESOLVED] = "unresolved on one side",
		[FINDING_INCOMPLETE] = "samples are missing",
	};
	return texts[finding] ?: "unchanged";
}

const char *conclusion_text(struct document *document, enum verdict verdict, enum finding finding)
{
	return verdict == VERDICT_UNCHANGED ? finding_text(finding) : document_strong(document, verdict_name(verdict));
}

const char *document_place(struct document *document, struct place place)
{
	return place_text(&document->arena, place.inlined ? document_name(document, place.inlined) : NULL,
			  place.line ? document_name(document, place.line) : NULL);
}

static const char *symbol_conclusion_text(struct document *document, const struct symbol_comparison *symbol)
{
	static const char *const causes[] = {
		[CAUSE_MORE_WORK] = "more work",
		[CAUSE_LESS_WORK] = "less work",
		[CAUSE_SLOWER] = "same work, slower",
		[CAUSE_FASTER] = "same work, faster",
	};
	if (symbol->finding == FINDING_MOVED)
		return document_text(document, "moved %s %s", symbol->part < 0 ? "to" : "from",
				     document_name(document, symbol->moved_with));
	const char *text = conclusion_text(document, symbol->verdict, symbol->finding);
	if (symbol->verdict == VERDICT_UNCHANGED)
		return text;
	if (symbol->part * (symbol->verdict == VERDICT_REGRESSED ? 1 : -1) <= 0)
		text = document_text(document, "%s beside the others", text);
	if (symbol->cause != CAUSE_UNKNOWN)
		text = document_text(document, "%s: %s", text, causes[symbol->cause]);
	return symbol->same_code ? document_text(document, "%s, code unchanged", text) : text;
}

static const char *cost_text(struct document *document, double cost, double at_most, const char *event)
{
	return document_text(document, "%s%s", isnan(cost) ? "≤ " : "",
			     figure_cost(isnan(cost) ? at_most : cost, event).text);
}

static const char *interval_text(struct document *document, double low, double high)
{
	if (isnan(low))
		return "-";
	/* Adding zero turns -0 into +0. */
	return document_text(document, "%+.0f%% to %+.0f%%", rint(100 * (low - 1)) + 0.0, rint(100 * (high - 1)) + 0.0);
}

/* What a row says of its function, unless it gives the binary's whole path. The caller frees it. */
static char *short_label(const struct symbol_comparison *symbol)
{
	return xasprintf("%s/%s/%s", path_name(symbol->binary), symbol->source_file ?: "", symbol->name);
}

/* Adds the labels that fit several functions, as those of namesakes in gcc/app and clang/app do. */
static void find_ambiguous_labels(const struct event_comparison *event, struct names *ambiguous)
{
	AUTO_NAMES seen = { 0 };
	vector_for_each(symbol, &event->symbols) {
		AUTO_FREE char *label = short_label(symbol);
		size_t known = seen.list.count;
		if (names_add(&seen, label) < known)
			names_add(ambiguous, label);
	}
}

static const char *size_text(struct document *document, const struct symbol_comparison *symbol)
{
	if (isnan(symbol->size_before) && isnan(symbol->size_after))
		return "-";
	if (isnan(symbol->size_before) || isnan(symbol->size_after) || symbol->size_before == symbol->size_after)
		return document_text(document, "%.0f", fmax(symbol->size_before, symbol->size_after));
	return document_text(document, "%.0f → %.0f", symbol->size_before, symbol->size_after);
}

/* Those that a table has only if they say something. */
struct optional_columns {
	bool shift, size;
};

static void print_symbol(struct document *document, const struct symbol_comparison *symbol, const char *event,
			 const struct names *ambiguous, struct optional_columns columns)
{
	AUTO_FREE char *label = short_label(symbol);
	const char *binary = names_find(ambiguous, label, NULL) ? symbol->binary : path_name(symbol->binary);
	document_cell(document, cost_text(document, symbol->before, symbol->at_most, event));
	document_cell(document, cost_text(document, symbol->after, symbol->at_most, event));
	document_cell(document, figure_change(symbol->ratio).text);
	document_cell(document, interval_text(document, symbol->low, symbol->high));
	if (columns.shift)
		document_cell(document, figure_change(symbol->shift).text);
	document_cell(document, figure_change(symbol->finding == FINDING_UNRESOLVED ? NAN : 1 + symbol->part).text);
	document_cell(document, symbol_conclusion_text(document, symbol));
	if (columns.size)
		document_cell(document, size_text(document, symbol));
	document_cell(document, document_name(document, binary));
	document_cell(document,
		      document_text(document, "%s%s",
				    document_name(document, function_label(&document->arena, symbol->source_file,
									   symbol->name, symbol->aliases)),
				    document_place(document, symbol->place)));
}

static int compare_hottest_first(const void *a, const void *b)
{
	const struct symbol_comparison *const *x = a, *const *y = b;
	return COMPARE(fmax((*y)->before, (*y)->after), fmax((*x)->before, (*x)->after));
}

/* Those that changed or moved, then the hottest of the rest. */
static void print_symbols(struct document *document, const struct event_comparison *event)
{
	if (!event->symbols.count)
		return;
	AUTO_NAMES ambiguous = { 0 };
	find_ambiguous_labels(event, &ambiguous);
	struct optional_columns columns = { 0 };
	vector_for_each(symbol, &event->symbols) {
		columns.shift |= fabs(symbol->shift - 1) >= LEAST_SHIFT_SHOWN;
		columns.size |= !isnan(symbol->size_before) || !isnan(symbol->size_after);
	}
	document_table(document,
		       document_text(document,
				     ">BEFORE|>AFTER|>CHANGE|>95%% INTERVAL%s|>OF TEST|FINDING%s|BINARY|FUNCTION",
				     columns.shift ? "|>OTHERS" : "", columns.size ? "|>BYTES" : ""));
	AUTO_VECTOR VECTOR(const struct symbol_comparison *) unchanged = { 0 };
	vector_for_each(symbol, &event->symbols) {
		if (symbol->finding == FINDING_CHANGED || symbol->finding == FINDING_MOVED)
			print_symbol(document, symbol, event->name, &ambiguous, columns);
		else
			vector_push(&unchanged, symbol);
	}
	vector_sort(&unchanged, compare_hottest_first);
	size_t shown = MIN(unchanged.count, MOST_UNCHANGED_SYMBOLS);
	for (size_t i = 0; i < shown; i++)
		print_symbol(document, unchanged.items[i], event->name, &ambiguous, columns);
	document_end_table(document);
	if (unchanged.count > shown)
		document_item(document, document_text(document, "and %zu smaller, unchanged", unchanged.count - shown));
}

static void print_pmu(struct document *document, const struct pmu_comparison *pmu)
{
	document_item(document, document_text(document, "%s: %s → %s", document_name(document, pmu->name),
					      isnan(pmu->before) ? "-" : figure_cost(pmu->before, pmu->name).text,
					      isnan(pmu->after) ? "-" : figure_cost(pmu->after, pmu->name).text));
}

static void print_event(struct document *document, const struct event_comparison *event)
{
	document_paragraph(document,
			   document_text(document, "%s: %s → %s (%s), %s", document_name(document, event->name),
					 figure_cost(event->before, event->name).text,
					 figure_cost(event->after, event->name).text, figure_change(event->ratio).text,
					 conclusion_text(document, event->verdict, event->finding)));
	vector_for_each(pmu, &event->pmus)
		print_pmu(document, pmu);
	if (isnan(event->shift))
		document_item(document, "Cannot tell whether the functions moved together: too much is unresolved.");
	else if (event->shift_is_real)
		document_item(document,
			      document_text(document, "The test as a whole moved by %s, more than its machine drifts.",
					    figure_change(event->shift).text));
	else if (fabs(event->shift - 1) >= LEAST_SHIFT_SHOWN)
		document_item(
			document,
			document_text(
				document,
				"A common shift of %s may be the machine's, so each function is judged against the others.",
				figure_change(event->shift).text));
	print_symbols(document, event);
}

void test_events_print(struct document *document, const struct test_comparison *test)
{
	vector_for_each(event, &test->events)
		print_event(document, event);
}

#include "cli/print/hotspots.h"

#include <math.h>

#include "base/file.h"
#include "cli/print/figures.h"

enum { QUIET_SYMBOLS = 10 };

static const char *in_words(const char *word)
{
	static const char *const words[][2] = {
		{ "within-noise", "within noise" },
		{ "too-small", "too small to matter" },
		{ "too-few-samples", "too few samples to say" },
		{ "same-binary", "same binary, so likely noise" },
		{ "one-sided", "in one run only" },
		{ "failed", "the test failed" },
		{ "common-shift", "common shift" },
		{ "unresolved", "unresolved on one side" },
		{ "incomplete", "incomplete recording" },
		{ "more-work", "more work" },
		{ "less-work", "less work" },
		{ "slower", "same work, slower" },
		{ "faster", "same work, faster" },
	};
	for (size_t i = 0; word && i < COUNT_OF(words); i++)
		if (strcmp(word, words[i][0]) == 0)
			return words[i][1];
	return "unchanged";
}

static const char *conclusion_of(struct document *document, const json_t *item)
{
	if (text_at_is(item, "finding", "moved"))
		return document_text(document, "moved %s %s", number_at(item, "part") < 0 ? "to" : "from",
				     document_name(document, json_get_text(item, "moved_with")));
	bool worse = text_at_is(item, "verdict", "regressed");
	if (!worse && !text_at_is(item, "verdict", "improved"))
		return in_words(json_get_text(item, "finding"));
	const char *verdict = document_strong(document, worse ? "regressed" : "improved");
	const char *cause = json_get_text(item, "cause");
	return cause ? document_text(document, "%s: %s", verdict, in_words(cause)) : verdict;
}

const char *comparison_noise(struct document *document, const json_t *metric)
{
	double noise = number_at(metric, "noise");
	return isnan(noise) ? "-" : document_text(document, "±%.1f%%", 100 * noise);
}

static void print_metrics(struct document *document, const json_t *metrics)
{
	if (!json_array_size(metrics))
		return;
	document_paragraph(document, document_strong(document, "Metrics"));
	document_table(document, "METRIC|>BEFORE|>AFTER|>CHANGE|>NOISE|FINDING");
	size_t index;
	json_t *metric;
	json_array_foreach(metrics, index, metric) {
		document_cell(document, document_name(document, json_get_text(metric, "name")));
		document_cell(document, figure_value(number_at(metric, "before")).text);
		document_cell(document, figure_value(number_at(metric, "after")).text);
		document_cell(document, figure_change(number_at(metric, "ratio")).text);
		document_cell(document, comparison_noise(document, metric));
		document_cell(document, conclusion_of(document, metric));
	}
	document_end_table(document);
}

static const char *cost_of(struct document *document, const json_t *symbol, const char *side, const char *event)
{
	double cost = number_at(symbol, side);
	return document_text(document, "%s%s", isnan(cost) ? "≤ " : "",
			     figure_cost(isnan(cost) ? number_at(symbol, "at_most") : cost, event).text);
}

static void print_symbol(struct document *document, const json_t *symbol, const char *event)
{
	double low = number_at(symbol, "low"), high = number_at(symbol, "high");
	document_cell(document, cost_of(document, symbol, "before", event));
	document_cell(document, cost_of(document, symbol, "after", event));
	document_cell(document, figure_change(number_at(symbol, "ratio")).text);
	document_cell(document, isnan(low) ? "-"
					   : document_text(document, "%+.0f%% to %+.0f%%", rint(100 * (low - 1)) + 0.0,
							   rint(100 * (high - 1)) + 0.0));
	bool unknown = text_at_is(symbol, "finding", "unresolved");
	document_cell(document, figure_change(unknown ? NAN : 1 + number_at(symbol, "part")).text);
	document_cell(document, conclusion_of(document, symbol));
	document_cell(document, document_name(document, path_name(json_get_text(symbol, "binary") ?: "")));
	document_cell(document, document_name(document, json_get_text(symbol, "name")));
}

static int compare_heat(const void *a, const void *b)
{
	const json_t *x = *(const json_t *const *)a, *y = *(const json_t *const *)b;
	return COMPARE(fmax(number_at(y, "before"), number_at(y, "after")),
		       fmax(number_at(x, "before"), number_at(x, "after")));
}

/* The findings, then the hottest of the rest. */
static void print_symbols(struct document *document, const json_t *event)
{
	const json_t *symbols = json_object_get(event, "symbols");
	if (!json_array_size(symbols))
		return;
	document_table(document, ">BEFORE|>AFTER|>CHANGE|>95% INTERVAL|>OF TEST|FINDING|BINARY|FUNCTION");
	AUTO_VECTOR VECTOR(const json_t *) quiet = { 0 };
	size_t index;
	json_t *symbol;
	json_array_foreach(symbols, index, symbol) {
		if (text_at_is(symbol, "finding", "changed") || text_at_is(symbol, "finding", "moved"))
			print_symbol(document, symbol, json_get_text(event, "name"));
		else
			vector_push(&quiet, symbol);
	}
	vector_sort(&quiet, compare_heat);
	for (size_t i = 0; i < MIN(quiet.count, QUIET_SYMBOLS); i++)
		print_symbol(document, quiet.items[i], json_get_text(event, "name"));
	document_end_table(document);
	if (quiet.count > QUIET_SYMBOLS)
		document_item(document,
			      document_text(document, "and %zu smaller, unchanged", quiet.count - QUIET_SYMBOLS));
}

static void print_event(struct document *document, const json_t *event)
{
	const char *name = json_get_text(event, "name");
	document_paragraph(document, document_text(document, "%s: %s → %s (%s), %s", document_name(document, name),
						   figure_cost(number_at(event, "before"), name).text,
						   figure_cost(number_at(event, "after"), name).text,
						   figure_change(number_at(event, "ratio")).text,
						   conclusion_of(document, event)));
	double shift = number_at(event, "shift");
	if (json_is_true(json_object_get(event, "shift_is_real")))
		document_item(document,
			      document_text(document, "The test as a whole moved by %s, more than its machine drifts.",
					    figure_change(shift).text));
	else if (fabs(shift - 1) >= 0.02)
		document_item(
			document,
			document_text(document,
				      "A common shift of %s may be the machine's; the changes below leave it out.",
				      figure_change(shift).text));
	print_symbols(document, event);
}

void comparison_print_test(struct document *document, const json_t *test)
{
	print_metrics(document, json_object_get(test, "metrics"));
	size_t index;
	json_t *event;
	json_array_foreach(json_object_get(test, "events"), index, event)
		print_event(document, event);
}

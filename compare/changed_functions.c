#include "compare/changed_functions.h"

#include <math.h>

#include "model/functions/function_numbers.h"

static int compare_functions(const void *a, const void *b)
{
	const struct function_change *x = a, *y = b;
	if (x->first->verdict != y->first->verdict)
		return COMPARE(x->first->verdict, y->first->verdict);
	return COMPARE(fabs(y->share), fabs(x->share)) ?: strcmp(x->first->symbol->name, y->first->symbol->name);
}

/* Adds the test's changed symbols to the run's functions. `numbers` has those, by verdict and binary. */
static void add_changed_functions(struct run_change *run, const struct test_change *test,
				  struct function_numbers *numbers)
{
	const struct event_change *event = test->hotspots ? test->hotspots->main_event : NULL;
	AUTO_BUFFER key = { 0 };
	for (size_t i = 0; event && i < event->symbol_count && event->symbols[i].verdict != VERDICT_UNCHANGED; i++) {
		const struct symbol_change *change = &event->symbols[i];
		key.size = 0;
		buffer_add_text(&key, verdict_name(change->verdict));
		if (change->symbol->needs_path)
			buffer_add_text(&key, change->symbol->binary);
		else
			binary_identity(change->symbol->binary, &key);
		size_t number = function_number(numbers, buffer_text(&key), change->symbol->original);
		if (number == run->functions.count)
			vector_push(&run->functions, { .first = change, .event = event->name });
		struct function_change *function = &run->functions.items[number];
		double before = isnan(change->ratio) ? NAN : change->cost[BEFORE];
		function->share += change->added / event->total[BEFORE];
		function->before += before / event->total[BEFORE];
		function->after += (before + change->added) / event->total[BEFORE];
		vector_push(&function->tests, test->test->name);
	}
}

void changed_functions_list(struct run_change *run)
{
	AUTO_FUNCTION_NUMBERS numbers = { 0 };
	for (size_t i = 0; i < run->runs.test_count; i++)
		add_changed_functions(run, &run->tests[i], &numbers);
	vector_sort(&run->functions, compare_functions);
}

#include "costs.h"

#include <stdlib.h>

#include "util.h"

/* Its function is NULL if the heading is another test's. */
static struct call_stack read_heading(char *heading, const char *test, const struct listing *listing)
{
	const char *name = strtok(heading, " ");
	if (!name || (strcmp(name, test) != 0 && strcmp(name, "*") != 0))
		return (struct call_stack){ 0 };
	struct call_stack stack = { .function = listing_function(listing, "main") };
	while ((name = strtok(NULL, " "))) {
		const struct function *callee = listing_function(listing, name);
		*APPEND(stack.returns, stack.depth) = return_address(stack.function, callee);
		stack.function = callee;
	}
	return stack;
}

static struct source_line nearest_with_code(const struct function *function, long number)
{
	struct source_line nearest = function->begin->line;
	for (const struct instruction *at = function->begin; at < function->end; at++) {
		if (strcmp(at->line.file, nearest.file) == 0 &&
		    labs(at->line.number - number) < labs(nearest.number - number))
			nearest = at->line;
	}
	return nearest;
}

/* Adds a cost for each line that has the text, in the file of the stack's function. */
static void add_lines(const struct call_stack *stack, const char *wanted, double seconds, struct costs *out)
{
	const char *path = stack->function->begin->line.file;
	FILE *file = open_file(path, "r");
	char text[256];
	for (long number = 1; fgets(text, sizeof text, file); number++) {
		if (strstr(text, wanted))
			*APPEND(out->items, out->count) =
				(struct cost){ *stack, nearest_with_code(stack->function, number), seconds };
	}
	close_file(file, path);
}

void costs_read(const char *path, const char *test, const struct listing *listing, struct costs *out)
{
	FILE *file = open_file(path, "r");
	struct call_stack stack = { 0 };
	out->count = 0;
	for (char row[256]; fgets(row, sizeof row, file);) {
		row[strcspn(row, "\n")] = '\0';
		if (row[0] != '\t') {
			stack = read_heading(row, test, listing);
		} else if (stack.function) {
			char *rest;
			double milliseconds = strtod(row, &rest);
			add_lines(&stack, rest + strspn(rest, "\t"), milliseconds / 1000, out);
		}
	}
	close_file(file, path);
}

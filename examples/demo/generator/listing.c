#include "listing.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

/* "   11a4:\tjne    1190 <crc32+0x20>". An address in a comment, after # or //, is no target. */
static bool read_instruction(char *text, struct instruction *out)
{
	char *rest;
	out->address = strtoull(text, &rest, 16);
	if (text[0] != ' ' || *rest != ':' || sscanf(rest + 1, "%15s", out->mnemonic) != 1)
		return false;
	char *symbol = strstr(rest, " <");
	out->target = 0;
	if (symbol && !strstr(rest, "# ") && !starts_with(out->mnemonic, "adr")) {
		while (!strchr(" \t", symbol[-1]))
			symbol--;
		out->target = strtoull(symbol, NULL, 16);
	}
	return true;
}

/* "./checksum.c:18 (discriminator 3)". Other text leaves `out` as it is. */
static void read_source_line(const char *text, struct source_line *out)
{
	const char *slash = strrchr(text, '/'), *file = slash ? slash + 1 : text, *colon = strchr(file, ':');
	long number = colon ? strtol(colon + 1, NULL, 10) : 0;
	if (number > 0) {
		snprintf(out->file, sizeof out->file, "%.*s", (int)(colon - file), file);
		out->number = number;
	}
}

void listing_read(const char *path, struct listing *out)
{
	FILE *file = open_file(path, "r");
	struct function *function = NULL;
	struct instruction next = { 0 };
	for (char text[1024], name[sizeof function->name]; fgets(text, sizeof text, file);) {
		if (sscanf(text, "%*[0-9a-f] <%63[^>]", name) == 1) {
			function = APPEND(out->functions, out->function_count);
			memcpy(function->name, name, sizeof name);
			function->begin = function->end = out->instructions + out->instruction_count;
			next.line = (struct source_line){ 0 };
		} else if (function && read_instruction(text, &next)) {
			*APPEND(out->instructions, out->instruction_count) = next;
			function->end++;
		} else {
			read_source_line(text, &next.line);
		}
	}
	close_file(file, path);
}

const struct function *listing_function(const struct listing *listing, const char *name)
{
	for (size_t i = 0; i < listing->function_count; i++) {
		if (strcmp(listing->functions[i].name, name) == 0)
			return &listing->functions[i];
	}
	errx(1, "the program has no function %s", name);
}

static bool calls_pointer(const struct instruction *instruction)
{
	const char *mnemonic = instruction->mnemonic;
	return !instruction->target &&
	       (starts_with(mnemonic, "call") || starts_with(mnemonic, "blr") || starts_with(mnemonic, "blx"));
}

uint64_t return_address(const struct function *caller, const struct function *callee)
{
	for (const struct instruction *at = caller->begin; at + 1 < caller->end; at++) {
		if (at->target == callee->begin->address)
			return at[1].address;
	}
	for (const struct instruction *at = caller->begin; at + 1 < caller->end; at++) {
		if (calls_pointer(at))
			return at[1].address;
	}
	errx(1, "%s does not call %s", caller->name, callee->name);
}

int loop_depth(const struct function *function, const struct instruction *instruction)
{
	int depth = 0;
	for (const struct instruction *jump = instruction; jump < function->end; jump++)
		depth += jump->target >= function->begin->address && jump->target <= instruction->address;
	return depth;
}

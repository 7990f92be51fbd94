/* console.h: the lines of a program's output as a terminal or a CI log has them. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vector.h"

struct console {
	struct cursor in;
	size_t number; /* Of the current line. */
	struct buffer line, copy;
	struct strings words;
};

struct console console_over(struct bytes text);
void console_clear(struct console *console);
#define AUTO_CONSOLE __attribute__((cleanup(console_clear))) struct console

/*
 * The next line without colour codes, a log's timestamp and spaces at its end, or NULL at the end of the text. It holds
 * until the next call.
 */
const char *console_next(struct console *console);
/* Splits any text at spaces and tabs. The words hold until the next call. */
struct strings console_words(struct console *console, const char *text);

/* Whether `matches` is true of any line that has `mark`, which colour codes must not interrupt. */
bool console_has_line(struct bytes text, const char *mark, bool (*matches)(struct console *console, const char *line));
/* Such as "Running benches/sort.rs (target/release/deps/sort-0123456789abcdef)". */
bool cargo_starts_program(const char *line);

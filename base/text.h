/* text.h: string helpers, and making users' text safe to store and show. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Both may be NULL. */
bool text_equal(const char *a, const char *b);
/* What follows the prefix, or NULL. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool bytes_contain(struct bytes bytes, const char *text);
/* The word's index in `words`. False leaves *index alone. */
bool text_find(const char *word, const char *const *words, size_t count, size_t *index);
/* For qsort over an array of strings. */
int text_compare_items(const void *a, const void *b);

/* The ending of an English noun after a count. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* The whole string must be the number. False leaves *out alone. */
bool text_to_i64(const char *text, int64_t *out);
bool text_to_double(const char *text, double *out);

/* Writes 2 * size lower-case digits and the terminator. */
void text_hex(struct bytes bytes, char *out);
/* Skips a UTF-8 byte order mark. */
struct bytes text_skip_bom(struct bytes bytes);

/* Appends `bytes`, which are in iconv's encoding `from`, as UTF-8. False if it stopped at a malformed character. */
bool text_convert(const char *from, struct bytes bytes, struct buffer *out);
/* Appends one character as UTF-8. A C string cannot hold a zero byte, so that is spelled \x00. */
void text_add_character(struct buffer *out, uint32_t code);

bool text_is_utf8(const char *text);
/* A copy, for the caller to free, with bytes that are not UTF-8 spelled \xNN, so that distinct names stay distinct. */
char *text_as_utf8(const char *text);
/* The same, with control and direction-changing characters spelled out too. */
char *text_for_terminal(const char *text);
/* Characters in valid UTF-8. */
size_t text_length(const char *text);

/* Whether it starts with http:// or https://, and has no character that could end a link in HTML or Markdown. */
bool text_is_link(const char *text);
/* In quotes for a shell, where it needs them. The caller frees it. */
char *text_shell_word(const char *text);

/* textkit.h: small routines for text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct word {
	const char *start;
	size_t length;
};

/* A slot is free while its count is 0. */
struct slot {
	struct word word;
	size_t count;
};

/* The same made-up prose each time, with a zero byte at its end. */
void make_text(char *text, size_t size);

/* Returns how many words it found. */
size_t split_words(const char *text, struct word *words);
/* As strcmp() does. */
int compare_words(struct word a, struct word b);
bool is_keyword(struct word word);
/* For words of fewer than 64 letters. */
size_t edit_distance(struct word a, struct word b);

/* Returns how often the word has now been added. `size` is a power of two, and a slot must be free. */
size_t table_add(struct slot *slots, size_t size, struct word word);

void heap_sort(struct word *words, size_t count);
void merge_sort(struct word *words, struct word *spare, size_t count);

uint32_t crc32(const char *data, size_t size);
uint32_t adler32(const char *data, size_t size);

/* For whole groups of three bytes. Both return the size of their output. */
size_t base64_encode(const char *data, size_t size, char *out);
size_t base64_decode(const char *code, size_t size, char *out);

size_t count_matches(const char *text, const char *pattern);
/* Turns spaces into line breaks, and returns how many. */
size_t wrap_lines(char *text, size_t width);

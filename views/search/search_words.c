#include "views/search/search_words.h"

#include <unicase.h>

#include "base/alloc.h"

#define SPACES " \t\r\n"

/* Adds nothing unless all is ASCII. Eight bytes at a time, since there may be 100 MB of them. */
static bool add_folded_ascii(struct bytes text, struct buffer *out)
{
	const uint64_t ones = 0x0101010101010101;
	uint8_t *copy = buffer_reserve(out, text.size + sizeof ones);
	memcpy(copy, text.data, text.size);
	memset(copy + text.size, 0, sizeof ones);
	for (size_t at = 0; at < text.size; at += sizeof ones) {
		uint64_t bytes;
		memcpy(&bytes, copy + at, sizeof bytes);
		if (bytes & 0x80 * ones)
			return false;
		uint64_t is_upper = (bytes + (0x80 - 'A') * ones) & ~(bytes + (0x7f - 'Z') * ones) & 0x80 * ones;
		bytes |= is_upper >> 2;
		memcpy(copy + at, &bytes, sizeof bytes);
	}
	out->size += text.size;
	return true;
}

static void add_folded_unicode(struct bytes text, struct buffer *out)
{
	size_t size = 0;
	AUTO_FREE uint8_t *folded = allocated(u8_casefold(text.data, text.size, NULL, UNINORM_NFC, NULL, &size));
	buffer_add(out, folded, size);
}

void search_fold(struct bytes names, struct buffer *out)
{
	out->size = 0;
	if (!names.size || add_folded_ascii(names, out))
		return;
	for (size_t at = 0; at < names.size;) {
		struct bytes name = { names.data + at, strlen((const char *)names.data + at) + 1 };
		if (!add_folded_ascii(name, out))
			add_folded_unicode(name, out);
		at += name.size;
	}
}

static int compare_lengths(const void *a, const void *b)
{
	return COMPARE(strlen(*(const char *const *)b), strlen(*(const char *const *)a));
}

struct search_words search_words_of(const char *text)
{
	struct search_words words = { 0 };
	AUTO_BUFFER folded = { 0 };
	search_fold((struct bytes){ (const uint8_t *)text, strlen(text) + 1 }, &folded);
	for (char *rest = (char *)folded.data, *word; (word = strsep(&rest, SPACES));)
		if (*word)
			vector_push(&words.list, arena_text(&words.arena, word));
	vector_sort(&words.list, compare_lengths);
	return words;
}

void search_words_clear(struct search_words *words)
{
	vector_clear(&words->list);
	arena_clear(&words->arena);
}

bool search_words_fit(const struct search_words *words, size_t first, const char *folded)
{
	for (size_t i = first; i < words->list.count; i++)
		if (!strstr(folded, words->list.items[i]))
			return false;
	return true;
}

/* A hash table that counts words. */
#include "textkit.h"

static size_t hash(struct word word, size_t size)
{
	size_t value = 0;
	for (size_t i = 0; i < word.length; i++)
		value = value * 31 + word.start[i];
	return value & (size - 1);
}

size_t table_add(struct slot *slots, size_t size, struct word word)
{
	size_t at = hash(word, size);
	while (slots[at].count && compare_words(slots[at].word, word) != 0)
		at = (at + 1) & (size - 1);
	slots[at].word = word;
	return ++slots[at].count;
}

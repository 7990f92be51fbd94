/* Finding and comparing words. */
#include "textkit.h"

static bool is_letter(char c)
{
	return (unsigned)((c | 0x20) - 'a') < 26;
}

size_t split_words(const char *text, struct word *words)
{
	size_t count = 0;
	while (*text) {
		const char *start = text;
		while (is_letter(*text))
			text++;
		if (text > start)
			words[count++] = (struct word){ start, text - start };
		else
			text++;
	}
	return count;
}

int compare_words(struct word a, struct word b)
{
	size_t shorter = a.length < b.length ? a.length : b.length;
	for (size_t i = 0; i < shorter; i++) {
		int difference = a.start[i] - b.start[i];
		if (difference)
			return difference;
	}
	return (a.length > b.length) - (a.length < b.length);
}

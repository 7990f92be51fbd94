/* How alike two words are. */
#include "textkit.h"

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

size_t edit_distance(struct word a, struct word b)
{
	size_t row[64];
	for (size_t j = 0; j <= b.length; j++)
		row[j] = j;
	for (size_t i = 0; i < a.length; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= b.length; j++) {
			size_t replaced = diagonal + (a.start[i] != b.start[j - 1]);
			diagonal = row[j];
			row[j] = least(replaced, least(row[j - 1], diagonal) + 1);
		}
	}
	return row[b.length];
}

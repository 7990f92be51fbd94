/* Two ways to sort words. */
#include "textkit.h"

static inline void swap(struct word *a, struct word *b)
{
	struct word kept = *a;
	*a = *b;
	*b = kept;
}

void heap_sort(struct word *words, size_t count)
{
	for (size_t start = count / 2; count > 1;) {
		if (start > 0)
			start--;
		else
			swap(&words[0], &words[--count]);
		for (size_t at = start, child; (child = 2 * at + 1) < count; at = child) {
			child += child + 1 < count && compare_words(words[child], words[child + 1]) < 0;
			if (compare_words(words[at], words[child]) >= 0)
				break;
			swap(&words[at], &words[child]);
		}
	}
}

static void merge(const struct word *words, size_t middle, size_t end, struct word *out)
{
	for (size_t left = 0, right = middle; left < middle || right < end;) {
		bool takes_left = right == end || (left < middle && compare_words(words[left], words[right]) <= 0);
		*out++ = words[takes_left ? left++ : right++];
	}
}

void merge_sort(struct word *words, struct word *spare, size_t count)
{
	for (size_t width = 1; width < count; width *= 2) {
		for (size_t at = 0; at + width < count; at += 2 * width) {
			size_t end = count - at < 2 * width ? count - at : 2 * width;
			merge(words + at, width, end, spare);
			for (size_t i = 0; i < end; i++)
				words[at + i] = spare[i];
		}
	}
}

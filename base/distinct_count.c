#include "base/distinct_count.h"

static uint64_t mixed(uint64_t value)
{
	value *= 0x9e3779b97f4a7c15;
	value ^= value >> 32;
	value *= 0x9e3779b97f4a7c15;
	return value ^ value >> 32;
}

void distinct_count_add(struct distinct_count *count, uint64_t group, const char *name)
{
	uint64_t hash = mixed(group), word;
	size_t left = strlen(name);
	for (; left >= sizeof word; name += sizeof word, left -= sizeof word) {
		memcpy(&word, name, sizeof word);
		hash = mixed(hash ^ word);
	}
	for (word = 0; left; left--)
		word = word << 8 | (uint8_t)*name++;
	hash = mixed(hash ^ word);
	/* Zero marks a free slot. */
	vector_push(&count->parts[hash >> 56], hash ?: 1);
}

static size_t count_distinct(const uint64_t *hashes, size_t count)
{
	size_t size = 1, distinct = 0;
	while (size < 2 * count)
		size *= 2;
	AUTO_FREE uint64_t *slots = xcalloc(size, sizeof *slots);
	for (size_t i = 0; i < count; i++) {
		size_t at = (size_t)hashes[i] & (size - 1);
		while (slots[at] && slots[at] != hashes[i])
			at = (at + 1) & (size - 1);
		distinct += !slots[at];
		slots[at] = hashes[i];
	}
	return distinct;
}

size_t distinct_count_total(const struct distinct_count *count)
{
	size_t total = 0;
	for (size_t i = 0; i < COUNT_OF(count->parts); i++)
		total += count_distinct(count->parts[i].items, count->parts[i].count);
	return total;
}

void distinct_count_clear(struct distinct_count *count)
{
	for (size_t i = 0; i < COUNT_OF(count->parts); i++)
		vector_clear(&count->parts[i]);
}

#include "base/names.h"

#include "base/hash.h"

/* khash's own takes a byte at a time, and gives numbered names such as test0123 few distinct values. */
static uint32_t hash_name(const char *name)
{
	size_t left = strlen(name);
	uint64_t hash = left, word;
	for (; left >= sizeof word; name += sizeof word, left -= sizeof word) {
		memcpy(&word, name, sizeof word);
		hash = (hash ^ word) * 0xff51afd7ed558ccdULL;
		hash ^= hash >> 32;
	}
	for (word = 0; left; left--)
		word = word << 8 | (uint8_t)*name++;
	return hash_u64(hash ^ word);
}

KHASH_INIT(name, const char *, size_t, 1, hash_name, kh_str_hash_equal)

size_t names_add(struct names *names, const char *name)
{
	if (!names->index)
		names->index = kh_init(name);
	int is_new;
	khint_t slot = kh_put(name, names->index, name, &is_new);
	if (is_new) {
		kh_key(names->index, slot) = arena_text(&names->arena, name);
		kh_val(names->index, slot) = names->list.count;
		vector_push(&names->list, kh_key(names->index, slot));
	}
	return kh_val(names->index, slot);
}

bool names_find(const struct names *names, const char *name, size_t *number)
{
	if (!names->index)
		return false;
	khint_t slot = kh_get(name, names->index, name);
	if (slot == kh_end(names->index))
		return false;
	if (number)
		*number = kh_val(names->index, slot);
	return true;
}

void names_clear(struct names *names)
{
	kh_destroy(name, names->index);
	names->index = NULL;
	vector_clear(&names->list);
	arena_clear(&names->arena);
}

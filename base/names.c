#include "base/names.h"

#include "base/hash.h"

KHASH_MAP_INIT_STR(name, size_t)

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

#include "resolver/symbols/module_cache.h"

#include "base/file.h"
#include "base/names.h"
#include "resolver/symbols/image.h"
#include "resolver/symbols/symbol_lists.h"

/* A closed module stays until this many more are closed, in case it is a library that the next test uses too. */
enum { CLOSED_MODULES_KEPT = 64 };

struct cache_slot {
	struct cache_entry *entry; /* NULL once it is forgotten. */
	bool is_reused;		   /* Asked for more than once, so it stays. */
};

struct module_cache {
	pthread_mutex_t lock;
	struct names keys;
	VECTOR(struct cache_slot) slots; /* By key. */
	bool forgets;
	struct cache_entry *closed[CLOSED_MODULES_KEPT];
	size_t closed_count;
};

struct module_cache *module_cache_new(void)
{
	struct module_cache *cache = NEW(struct module_cache);
	pthread_mutex_init(&cache->lock, NULL);
	return cache;
}

struct module_cache *module_cache_new_forgetting(void)
{
	struct module_cache *cache = module_cache_new();
	cache->forgets = true;
	return cache;
}

static void entry_free(struct cache_entry *entry)
{
	if (!entry)
		return;
	image_free(entry->image);
	mapping_free(entry->apk);
	kallsyms_free(entry->kallsyms);
	symtab_free(entry->list);
	symtab_free(entry->disputed);
	buffer_clear(&entry->text);
	pthread_mutex_destroy(&entry->lock);
	free(entry);
}

void module_cache_free(struct module_cache *cache)
{
	if (!cache)
		return;
	vector_for_each(slot, &cache->slots)
		entry_free(slot->entry);
	vector_clear(&cache->slots);
	names_clear(&cache->keys);
	pthread_mutex_destroy(&cache->lock);
	free(cache);
}

struct cache_entry *cache_entry_lock(struct module_cache *cache, char *key)
{
	pthread_mutex_lock(&cache->lock);
	size_t number = names_add(&cache->keys, key);
	bool is_new = number == cache->slots.count;
	struct cache_slot *slot = is_new ? vector_add(&cache->slots) : &cache->slots.items[number];
	slot->is_reused = !is_new;
	if (!slot->entry) {
		slot->entry = NEW(struct cache_entry);
		slot->entry->number = number;
		pthread_mutex_init(&slot->entry->lock, NULL);
	}
	struct cache_entry *entry = slot->entry;
	pthread_mutex_unlock(&cache->lock);
	free(key);
	pthread_mutex_lock(&entry->lock);
	return entry;
}

struct cache_entry *cache_entry_unlock(struct cache_entry *entry)
{
	entry->filled = true;
	pthread_mutex_unlock(&entry->lock);
	return entry;
}

/* Takes the entry out of the cache, or gives NULL. */
static struct cache_entry *take_unless_reused(struct module_cache *cache, const struct cache_entry *entry)
{
	struct cache_slot *slot = entry ? &cache->slots.items[entry->number] : NULL;
	return slot && !slot->is_reused ? TAKE(slot->entry) : NULL;
}

void module_close(struct module_cache *cache, const struct module *module)
{
	if (!module || !cache->forgets)
		return;
	struct cache_entry *entry = CONTAINER_OF((struct module *)module, struct cache_entry, module);
	struct cache_entry *oldest = NULL, *its_binary = NULL;
	pthread_mutex_lock(&cache->lock);
	if (!cache->slots.items[entry->number].is_reused) {
		struct cache_entry **place = &cache->closed[cache->closed_count++ % CLOSED_MODULES_KEPT];
		oldest = take_unless_reused(cache, *place);
		its_binary = oldest ? take_unless_reused(cache, oldest->binary) : NULL;
		*place = entry;
	}
	pthread_mutex_unlock(&cache->lock);
	entry_free(oldest);
	entry_free(its_binary);
}

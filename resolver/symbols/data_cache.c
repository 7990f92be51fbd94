#include "resolver/symbols/data_cache.h"

#include <pthread.h>

#include "base/hash.h"

static uint32_t hash_key(struct data_key key)
{
	return hash_u64(key.start + (key.end << 32) + key.function);
}

static bool keys_equal(struct data_key a, struct data_key b)
{
	return a.start == b.start && a.end == b.end && a.function == b.function;
}

KHASH_INIT(contents, struct data_key, struct place_contents, 1, hash_key, keys_equal)
KHASH_INIT(targets, uint64_t, struct block_targets, 1, hash_u64, kh_int64_hash_equal)

struct data_cache {
	pthread_mutex_t lock;
	khash_t(contents) *contents;
	khash_t(targets) *targets;
};

struct data_cache *data_cache_new(void)
{
	struct data_cache *cache = NEW(struct data_cache);
	pthread_mutex_init(&cache->lock, NULL);
	cache->contents = kh_init(contents);
	cache->targets = kh_init(targets);
	return cache;
}

void data_cache_free(struct data_cache *cache)
{
	if (!cache)
		return;
	struct block_targets targets;
	kh_foreach_value(cache->targets, targets, free(targets.items));
	kh_destroy(targets, cache->targets);
	kh_destroy(contents, cache->contents);
	pthread_mutex_destroy(&cache->lock);
	free(cache);
}

bool data_cache_contents(struct data_cache *cache, struct data_key key, struct place_contents *out)
{
	pthread_mutex_lock(&cache->lock);
	khint_t slot = kh_get(contents, cache->contents, key);
	bool is_kept = slot != kh_end(cache->contents);
	if (is_kept)
		*out = kh_value(cache->contents, slot);
	pthread_mutex_unlock(&cache->lock);
	return is_kept;
}

void data_cache_keep_contents(struct data_cache *cache, struct data_key key, struct place_contents contents)
{
	int is_new;
	pthread_mutex_lock(&cache->lock);
	khint_t slot = kh_put(contents, cache->contents, key, &is_new);
	kh_value(cache->contents, slot) = contents;
	pthread_mutex_unlock(&cache->lock);
}

bool data_cache_targets(struct data_cache *cache, uint64_t block, struct block_targets *out)
{
	pthread_mutex_lock(&cache->lock);
	khint_t slot = kh_get(targets, cache->targets, block);
	bool is_kept = slot != kh_end(cache->targets);
	if (is_kept)
		*out = kh_value(cache->targets, slot);
	pthread_mutex_unlock(&cache->lock);
	return is_kept;
}

void data_cache_keep_targets(struct data_cache *cache, uint64_t block, struct block_targets *targets)
{
	int is_new;
	pthread_mutex_lock(&cache->lock);
	khint_t slot = kh_put(targets, cache->targets, block, &is_new);
	if (is_new) {
		kh_value(cache->targets, slot) = *targets;
	} else {
		free(targets->items);
		*targets = kh_value(cache->targets, slot);
	}
	pthread_mutex_unlock(&cache->lock);
}

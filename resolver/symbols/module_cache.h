/* module_cache.h: the files and modules that have been loaded. Only for module.c: others use module.h. */
#pragma once

#include <pthread.h>

#include "resolver/symbols/module.h"

struct module {
	enum module_kind kind;
	enum unresolved_reason reason;
	struct image *image;
	const struct symtab *list;
	const struct symtab *disputed; /* Where `list` is not to be believed. */
	enum file_match match;
	uint64_t shift; /* How far the kernel ran from where its symbols say. */
};

/* What the cache holds under one key: a file's content, or a module. */
struct cache_entry {
	pthread_mutex_t lock;
	bool filled;
	size_t number;
	struct module module;
	struct cache_entry *binary; /* The entry that owns the module's image, or NULL. */
	struct image *image;
	struct mapping *apk;
	struct kallsyms *kallsyms;
	struct symtab *list, *disputed;
	struct buffer text;
};

/* Takes over the key. Whoever finds the entry empty fills it, while others wait. */
struct cache_entry *cache_entry_lock(struct module_cache *cache, char *key);
struct cache_entry *cache_entry_unlock(struct cache_entry *entry);

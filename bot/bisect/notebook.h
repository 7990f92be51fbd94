/*
 * notebook.h: what a bisection has learnt so far, in a folder of its own that also holds its builds. A bisection that
 * is started again goes the same way, and finds its answers here.
 */
#pragma once

#include "base/json.h"
#include "compare/paired.h"

struct notebook {
	char *folder;
	json_t *entries;
	int lock;
	bool is_resumed;
};

/*
 * `task` is whatever makes two bisections the same. The folder is made under `parent`. ERR_CONFLICT if another process
 * is at that task.
 */
MUST_USE struct error *notebook_open(const char *parent, struct strings task, struct notebook **out);
/* Keeps the folder. */
void notebook_free(struct notebook *notebook);
DEFINE_DROP(notebook, notebook_free)

/* NULL if there is none. It holds until that key is put again. */
const json_t *notebook_get(const struct notebook *notebook, const char *key);
/* Takes over the value, and returns once it is on disk. */
MUST_USE struct error *notebook_put(struct notebook *notebook, const char *key, json_t *value);

bool notebook_get_change(const struct notebook *notebook, const char *key, struct paired_change *out);
MUST_USE struct error *notebook_put_change(struct notebook *notebook, const char *key,
					   const struct paired_change *change);

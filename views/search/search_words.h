/*
 * search_words.h: whether a name holds every word of a search. Letter case does not count, in any script, nor whether
 * an accent is a character of its own. The database cannot tell, since its locale may know only ASCII.
 */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"

struct search_words {
	struct strings list; /* Folded, the longest first. */
	struct arena arena;
};

/* The text is split at white space. */
struct search_words search_words_of(const char *text);
void search_words_clear(struct search_words *words);
#define AUTO_SEARCH_WORDS __attribute__((cleanup(search_words_clear))) struct search_words

/* Replaces *out with the names as they are compared. Each name has its terminator, here and there. */
void search_fold(struct bytes names, struct buffer *out);
/* Whether a folded name holds the words from `first` on. */
bool search_words_fit(const struct search_words *words, size_t first, const char *folded);

/*
 * twins.h: static functions of one name that the symbol table does not tell apart, since link-time optimization has
 * dropped their files' names, or those files differ only in their folders.
 */
#pragma once

#include "base/arena.h"
#include "resolver/symbols/image.h"

/*
 * For an entry of image->functions with such a twin: the shortest end of its file's path that is its own. Without debug
 * information, a known file's name and a count, as in "util.c#2". For a static function without a twin, the name of its
 * C or C++ file if the symbol table lacks it. Otherwise NULL.
 */
const char *twin_source_file(struct image *image, const struct symtab_entry *entry, struct arena *arena);
void twin_index_free(struct twin_index *index);

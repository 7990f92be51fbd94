/* source_folder.h: the text of source lines, from a folder that need not be the one in which the program was built. */
#pragma once

#include "base/error.h"

struct source_folder;

MUST_USE struct error *source_folder_open(const char *path, struct source_folder **out);
/*
 * The line without its indentation, or NULL. `file` is as the debug information has it, and its longest end that exists
 * under the folder is taken. The text lives as long as the folder.
 */
const char *source_folder_line(struct source_folder *folder, const char *file, uint32_t line);
/* Whether any line has been found. */
bool source_folder_was_used(const struct source_folder *folder);
void source_folder_free(struct source_folder *folder);
DEFINE_DROP(source_folder, source_folder_free)

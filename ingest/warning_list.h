/* warning_list.h: sentences for the submitter of a run, in order. A zeroed list is empty. */
#pragma once

#include "base/arena.h"
#include "base/json.h"

struct warning_list {
	struct strings texts; /* The list owns them. */
	struct arena arena;
};

PRINTF_LIKE(2) void warning_list_add(struct warning_list *list, const char *format, ...);
void warning_list_add_all(struct warning_list *list, struct strings texts);
/* Adds the strings of an array, which may be NULL, from a server's reply. */
void warning_list_add_json(struct warning_list *list, const json_t *array);
void warning_list_clear(struct warning_list *list);
#define AUTO_WARNING_LIST __attribute__((cleanup(warning_list_clear))) struct warning_list

/* An array, which the caller owns. */
json_t *warnings_json(struct strings texts);

#include "ingest/warning_list.h"

void warning_list_add(struct warning_list *list, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *text = xvasprintf(format, args);
	va_end(args);
	vector_push(&list->texts, arena_text(&list->arena, text));
}

void warning_list_add_all(struct warning_list *list, struct strings texts)
{
	vector_for_each(text, &texts)
		warning_list_add(list, "%s", *text);
}

void warning_list_add_json(struct warning_list *list, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		warning_list_add(list, "%s", json_string_value(json_array_get(array, i)) ?: "");
}

void warning_list_clear(struct warning_list *list)
{
	vector_clear(&list->texts);
	arena_clear(&list->arena);
}

json_t *warnings_json(struct strings texts)
{
	json_t *array = json_array();
	json_push_texts(array, texts);
	return array;
}

#include "db/profiles/number_list.h"

void number_list_add(struct number_list *list, size_t place, uint64_t number)
{
	assert(place > list->commas || !list->text.size);
	for (; list->commas < place; list->commas++)
		buffer_add_byte(&list->text, ',');
	/* A run has a few hundred thousand, and printf would take most of the time that storing them does. */
	char digits[20];
	size_t start = sizeof digits;
	do {
		digits[--start] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	buffer_add(&list->text, digits + start, sizeof digits - start);
}

void number_list_clear(struct number_list *list)
{
	buffer_clear(&list->text);
	list->commas = 0;
}

uint64_t number_list_next(const char **text)
{
	char *end;
	uint64_t number = strtoull(*text, &end, 10);
	*text = end + (*end == ',');
	return number;
}

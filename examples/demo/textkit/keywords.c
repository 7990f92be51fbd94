/* The keywords of C. */
#include <string.h>

#include "textkit.h"

#define IS(text) (word.length == sizeof(text) - 1 && memcmp(word.start, text, sizeof(text) - 1) == 0)

bool is_keyword(struct word word)
{
	bool found = false;
	found |= IS("if");
	found |= IS("else");
	found |= IS("for");
	found |= IS("while");
	found |= IS("return");
	found |= IS("int");
	return found;
}

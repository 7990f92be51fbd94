/* Searching a text. */
#include "textkit.h"

static bool starts_with(const char *text, const char *pattern)
{
	size_t i = 0, differences = 0;
	for (; pattern[i] && text[i]; i++)
		differences += text[i] != pattern[i];
	return !differences && !pattern[i];
}

size_t count_matches(const char *text, const char *pattern)
{
	size_t count = 0;
	for (; *text; text++)
		count += starts_with(text, pattern);
	return count;
}

/* Breaking a text into lines. */
#include "textkit.h"

size_t wrap_lines(char *text, size_t width)
{
	size_t breaks = 0;
	char *line = text, *space = NULL;
	for (char *at = text; *at; at++) {
		if (*at == ' ')
			space = at;
		size_t columns = at - line;
		if (columns >= width && space) {
			*space = '\n';
			line = space + 1;
			space = NULL;
			breaks++;
		}
	}
	return breaks;
}

/* Input for the benchmarks. */
#include "textkit.h"

static uint32_t next_random(uint32_t *state)
{
	return (*state = *state * 1664525 + 1013904223) >> 16;
}

void make_text(char *text, size_t size)
{
	static const char letters[] = "eeeetttaaooiinnsshrdlcumwfgpT  ?";
	uint32_t state = 1;
	for (size_t i = 0; i < size; i++)
		text[i] = i % 16 == 15 ? ' ' : letters[next_random(&state) % 32];
	text[size - 1] = '\0';
}

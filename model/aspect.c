#include "model/aspect.h"

#include <ctype.h>

#include "base/buffer.h"

/* Whether the text has one of the words, each of which stands between spaces. "peakRSS_kb" has peak, rss and kb. */
static bool has_word(const char *text, const char *words)
{
	for (const char *at = text ?: ""; *at;) {
		AUTO_BUFFER word = { 0 };
		buffer_add_byte(&word, ' ');
		for (bool ends = false; !ends && isalpha((unsigned char)*at); at++) {
			buffer_add_byte(&word, (uint8_t)tolower((unsigned char)*at));
			ends = islower((unsigned char)at[0]) && isupper((unsigned char)at[1]);
		}
		buffer_add_byte(&word, ' ');
		if (strstr(words, buffer_text(&word)))
			return true;
		at += *at && !isalpha((unsigned char)*at);
	}
	return false;
}

#define BYTE_UNITS " byte bytes kb kib kilobytes mb mib megabytes gb gib gigabytes "
#define TIME_UNITS " s sec secs second seconds ms milliseconds us microseconds ns nanoseconds cycles "

enum aspect metric_aspect(const char *name, const char *unit, bool bigger_is_better)
{
	if (bigger_is_better || has_word(unit, TIME_UNITS))
		return ASPECT_SPEED;
	if (has_word(unit, " b" BYTE_UNITS))
		return ASPECT_SIZE;
	bool is_size =
		has_word(name, " size sizes codesize filesize mem memory peakmem rss maxrss footprint" BYTE_UNITS);
	return is_size && !has_word(name, " time latency seconds cycles ") ? ASPECT_SIZE : ASPECT_SPEED;
}

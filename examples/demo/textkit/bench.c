/* The benchmarks. Each returns whether its result is right. */
#include <stdio.h>
#include <string.h>

#include "textkit.h"

enum { SIZE = 30000, SLOTS = 8192, ROUNDS = 500 };

static char text[SIZE], code[SIZE / 3 * 4], decoded[SIZE];
static struct word words[SIZE / 2], spare[SIZE / 2];
static struct slot slots[SLOTS];

static bool run_split(void)
{
	return split_words(text, words) > 0;
}

static bool run_count(void)
{
	memset(slots, 0, sizeof slots);
	size_t count = split_words(text, words), distinct = 0;
	for (size_t i = 0; i < count; i++)
		distinct += table_add(slots, SLOTS, words[i]) == 1;
	return distinct > 0 && distinct < count;
}

static bool run_keywords(void)
{
	size_t count = split_words(text, words), keywords = 0;
	for (size_t i = 0; i < count; i++)
		keywords += is_keyword(words[i]);
	return keywords > 0;
}

static bool run_spell(void)
{
	size_t count = split_words(text, words), near = 0;
	for (size_t i = 0; i < count; i++)
		near += edit_distance(words[i], (struct word){ "state", 5 }) <= 2;
	return near > 0;
}

static bool run_heap_sort(void)
{
	size_t count = split_words(text, words);
	heap_sort(words, count);
	return compare_words(words[0], words[count - 1]) < 0;
}

static bool run_merge_sort(void)
{
	size_t count = split_words(text, words);
	merge_sort(words, spare, count);
	return compare_words(words[0], words[count - 1]) < 0;
}

static bool run_crc32(void)
{
	return crc32(text, SIZE) != 0 && crc32("123456789", 9) == 0xcbf43926;
}

static bool run_adler32(void)
{
	return adler32(text, SIZE) != 0 && adler32("123456789", 9) == 0x091e01de;
}

static bool run_encode(void)
{
	return base64_encode(text, SIZE, code) == sizeof code;
}

static bool run_round_trip(void)
{
	base64_decode(code, base64_encode(text, SIZE, code), decoded);
	return memcmp(text, decoded, SIZE) == 0;
}

static bool run_search(void)
{
	return count_matches(text, "tea") > count_matches(text, "teatime");
}

static bool run_wrap(void)
{
	return wrap_lines(text, 72) >= SIZE / 73;
}

static const struct benchmark {
	const char *name;
	bool (*run)(void);
} benchmarks[] = {
	{ "base64/encode", run_encode },
	{ "base64/round-trip", run_round_trip },
	{ "checksum/adler32", run_adler32 },
	{ "checksum/crc32", run_crc32 },
	{ "sort/heap", run_heap_sort },
	{ "sort/merge", run_merge_sort },
	{ "text/search", run_search },
	{ "text/wrap", run_wrap },
	{ "words/count", run_count },
	{ "words/keywords", run_keywords },
	{ "words/spell", run_spell },
	{ "words/split", run_split },
	{ NULL, NULL },
};

int main(int argc, char **argv)
{
	const char *wanted = argc > 1 ? argv[1] : NULL;
	for (const struct benchmark *each = benchmarks; each->name; each++) {
		if (wanted && strcmp(wanted, each->name) != 0)
			continue;
		bool is_right = true;
		for (int round = 0; round < (wanted ? ROUNDS : 1); round++) {
			make_text(text, SIZE);
			is_right &= each->run();
		}
		if (wanted)
			return !is_right;
		printf("%s %s\n", each->name, is_right ? "right" : "wrong");
	}
	return wanted ? 2 : 0;
}

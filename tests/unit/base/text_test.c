#include "base/text.h"

#include "base/json.h"
#include "tests/support/unit.h"

TEST(odd_bytes_are_spelled_out)
{
	static const struct {
		const char *text, *as_utf8, *for_terminal;
	} cases[] = {
		{ "bénch 測定", "bénch 測定", "bénch 測定" },
		{ "caf\xe9", "caf\\xe9", "caf\\xe9" },
		{ "\xc0\xaf", "\\xc0\\xaf", "\\xc0\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\\xed\\xa0\\x80" },
		{ "a\033[2J\n", "a\033[2J\n", "a\\x1b[2J\\x0a" },
		{ "\xc2\x9b", "\xc2\x9b", "\\xc2\\x9b" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *valid = text_as_utf8(cases[i].text);
		AUTO_FREE char *safe = text_for_terminal(cases[i].text);
		assert_string_equal(valid, cases[i].as_utf8);
		assert_string_equal(safe, cases[i].for_terminal);
	}
}

TEST(agrees_with_jansson_on_what_is_utf8)
{
	struct random random = { 2 };
	for (int round = 0; round < 20000; round++) {
		char text[5] = "";
		for (size_t i = 0, length = 1 + random_below(&random, 4); i < length; i++)
			text[i] = (char)(0x80 + random_below(&random, i ? 0x48 : 0x80));
		AUTO_JSON strict = json_string(text);
		assert_int_equal(text_is_utf8(text), strict != NULL);
		AUTO_JSON lenient = json_text(text);
		assert_true(text_is_utf8(json_string_value(lenient)));
	}
}

TEST(numbers_are_the_whole_string)
{
	static const char *const bad[] = { "", " 1", "1 ", "1x", "0x10", "9223372036854775808" };
	int64_t value = 7;
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		if (text_to_i64(bad[i], &value) || value != 7)
			fail_msg("'%s' was taken as %" PRId64, bad[i], value);
	assert_true(text_to_i64("-12", &value) && value == -12);
}

RUN_TESTS(cmocka_unit_test(odd_bytes_are_spelled_out), cmocka_unit_test(agrees_with_jansson_on_what_is_utf8),
	  cmocka_unit_test(numbers_are_the_whole_string))

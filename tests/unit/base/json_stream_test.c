#include <math.h>

#include "base/json_stream.h"
#include "tests/support/unit.h"

TEST(values_nest_and_odd_ones_stay_valid)
{
	AUTO_BUFFER out = { 0 };
	stream_open(&out, NULL, '{');
	stream_text(&out, "text", "a\"[\n\xff");
	stream_open(&out, "list", '[');
	stream_text(&out, NULL, "{");
	stream_text(&out, NULL, NULL);
	stream_number(&out, NULL, NAN);
	stream_number(&out, NULL, -0.05);
	stream_ratio(&out, NULL, 1 / 3.0);
	stream_integer(&out, NULL, INT64_MIN);
	stream_close(&out, ']');
	stream_bool(&out, "done", true);
	stream_close(&out, '}');
	assert_string_equal(buffer_text(&out), "{\"text\":\"a\\\"[\\n\\\\xff\",\"list\":[\"{\",null,null,-0.05,0.3333,"
					       "-9223372036854775808],\"done\":true}");
}

TEST(numbers_read_back_exactly)
{
	struct random random = { 1 };
	for (int round = 0; round < 20000; round++) {
		double value = (random_unit(&random) - 0.5) * pow(10, (double)random_below(&random, 40) - 15);
		if (round % 2)
			value = rint(value * 1e4) / 1e4;
		AUTO_BUFFER out = { 0 };
		stream_number(&out, NULL, value);
		AUTO_JSON parsed = NULL;
		assert_ok(json_parse(buffer_bytes(&out), &parsed));
		if (json_number_value(parsed) != value)
			fail_msg("%.17g was written as %s", value, buffer_text(&out));
	}
}

RUN_TESTS(cmocka_unit_test(values_nest_and_odd_ones_stay_valid), cmocka_unit_test(numbers_read_back_exactly))

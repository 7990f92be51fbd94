#include "base/cursor.h"

#include "base/buffer.h"
#include "tests/support/unit.h"

TEST(reads_whole_values_only)
{
	static const uint8_t bytes[9] = { 0 };
	static const struct {
		const char *name;
		size_t size, pos, want_pos;
		bool want_error;
	} cases[] = {
		{ "exact fit", .size = 8, .pos = 0, .want_pos = 8 },
		{ "unaligned", .size = 9, .pos = 1, .want_pos = 9 },
		{ "one byte short", .size = 8, .pos = 1, .want_pos = 1, .want_error = true },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct cursor c = { .data = bytes, .size = cases[i].size, .pos = cases[i].pos };
		uint64_t period;
		SCOPED(error) err = cursor_u64(&c, "sample period", &period);
		if ((err != NULL) != cases[i].want_error || c.pos != cases[i].want_pos)
			fail_msg("%s: at byte %zu, %s", cases[i].name, c.pos, err ? error_text(err) : "no error");
	}
}

TEST(varints_round_trip_and_notice_every_cut)
{
	struct random random = { 1 };
	for (int round = 0; round < 2000; round++) {
		uint64_t value = random_next(&random) >> random_below(&random, 64), read = 0;
		AUTO_BUFFER packed = { 0 };
		buffer_add_varint(&packed, value);
		struct cursor whole = cursor_over(buffer_bytes(&packed));
		assert_ok(cursor_varint(&whole, "value", &read));
		assert_true(read == value && cursor_left(&whole) == 0);
		struct cursor cut = { .data = packed.data, .size = random_below(&random, packed.size) };
		assert_fails(cursor_varint(&cut, "value", &read), ERR_INPUT, "value is cut short at byte 0");
	}
}

TEST(refuses_what_cannot_fit)
{
	struct cursor c = cursor_over(bytes_of_text("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"));
	uint64_t value;
	const char *text;
	assert_fails(cursor_varint(&c, "count", &value), ERR_INPUT, "does not fit in 64 bits");
	assert_fails(cursor_text(&c, "name", &text), ERR_INPUT, "name is cut short");
	assert_fails(cursor_expect(&c, "table", UINT64_MAX, 2), ERR_INPUT, "more than the file holds");
	assert_ok(cursor_expect(&c, "table", 5, 2));
}

RUN_TESTS(cmocka_unit_test(reads_whole_values_only), cmocka_unit_test(varints_round_trip_and_notice_every_cut),
	  cmocka_unit_test(refuses_what_cannot_fit))

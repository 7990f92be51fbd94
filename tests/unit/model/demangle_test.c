#include "base/buffer.h"
#include "model/demangle.h"
#include "tests/support/unit.h"

static void add_times(struct buffer *text, const char *piece, size_t times)
{
	for (; times; times--)
		buffer_add_text(text, piece);
}

TEST(a_name_of_any_usual_length_is_read)
{
	static const size_t counts[] = { 1, 100, 113, 114, 700 };
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		AUTO_ARENA arena = { 0 };
		AUTO_BUFFER raw = { 0 };
		AUTO_BUFFER wanted = { 0 };
		buffer_add_text(&raw, "_Z4evalI");
		add_times(&raw, "5ArrayIdE", counts[i]);
		buffer_add_text(&raw, "iEvRT_@plt");
		buffer_add_text(&wanted, "void eval<");
		add_times(&wanted, "Array<double>, ", counts[i]);
		buffer_add_text(&wanted, "int>(Array<double>&)@plt");
		assert_string_equal(demangle(&arena, buffer_text(&raw)), buffer_text(&wanted));
	}
}

TEST(a_name_that_would_exhaust_the_stack_stays_mangled)
{
	static const struct {
		const char *piece;
		size_t times;
	} cases[] = { { "P", 100000 }, { "P", 1000000 },     { "1aI", 30000 },
		      { "F", 50000 },  { "1aIiERT_", 1900 }, { "1aIiERT_", 20000 } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_ARENA arena = { 0 };
		AUTO_BUFFER raw = { 0 };
		buffer_add_text(&raw, "_Z1fIiEv");
		add_times(&raw, cases[i].piece, cases[i].times);
		buffer_add_text(&raw, "i");
		const char *text = buffer_text(&raw);
		assert_ptr_equal(demangle(&arena, text), text);
	}
}

TEST(a_name_that_doubles_with_each_argument_stays_mangled)
{
	AUTO_ARENA arena = { 0 };
	AUTO_BUFFER raw = { 0 };
	buffer_add_text(&raw, "_Z1f1aIiiE");
	for (const char *last = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++) {
		buffer_printf(&raw, "S_IS%c_S%c_E", *last, *last);
		if (*last == '0')
			assert_string_equal(demangle(&arena, buffer_text(&raw)),
					    "f(a<int, int>, a<a<int, int>, a<int, int> >)");
	}
	const char *text = buffer_text(&raw);
	assert_ptr_equal(demangle(&arena, text), text);
}

RUN_TESTS(cmocka_unit_test(a_name_of_any_usual_length_is_read),
	  cmocka_unit_test(a_name_that_would_exhaust_the_stack_stays_mangled),
	  cmocka_unit_test(a_name_that_doubles_with_each_argument_stays_mangled))

#include "model/short_name.h"

#include "base/text.h"
#include "tests/support/unit.h"

#define LONG "Some_rather_long_type_name"

TEST(long_names_lose_their_arguments)
{
	static const struct {
		const char *name, *want;
	} cases[] = {
		{ "", "" },
		{ "work<int>(unsigned int, int)", "work<int>(unsigned int, int)" },
		{ "std::vector<" LONG ", std::allocator<int> >::size() const", "std::vector<…>::size() const" },
		{ "(anonymous namespace)::run(void (*)(" LONG ")) [clone .cold]",
		  "(anonymous namespace)::run(…) [clone .cold]" },
		{ "bool operator< <" LONG ">(int, int)", "bool operator< <…>(…)" },
		{ "Stream<" LONG ">::operator<<(int)", "Stream<…>::operator<<(…)" },
		{ "Pointer<" LONG ">::operator->() const", "Pointer<…>::operator->() const" },
		{ "Sum<" LONG ">::operator+=(int)", "Sum<…>::operator+=(…)" },
		{ "call<&" LONG "::operator>, ((1)>(2))>(int)", "call<…>(…)" },
		{ "f(" LONG ")::{lambda(int)#2}::operator()(int) const (f.cpp:7)",
		  "f(…)::{lambda(…)#2}::operator()(…) const (f.cpp:7)" },
		{ "name[abi:cxx11](" LONG " const&)", "name[abi:cxx11](…)" },
		{ "<alloc::vec::Vec<" LONG "> as Drop>::drop", "<alloc::vec::Vec<…> as Drop>::drop" },
		{ "core::ptr::drop_in_place::<fn() -> " LONG ">", "core::ptr::drop_in_place::<…>" },
		{ "example.org/a/long/path.(*" LONG ").Run", "example.org/a/long/path.(*" LONG ").Run" },
		{ "never_closed<" LONG ", other(int", "never_closed<" LONG ", other(int" },
	};
	AUTO_ARENA arena = { 0 };
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(function_short_name(&arena, cases[i].name), cases[i].want);
}

TEST(what_is_still_long_loses_its_middle)
{
	AUTO_ARENA arena = { 0 };
	const char *name = "end";
	for (int i = 0; i < 50; i++)
		name = arena_printf(&arena, "größe::%s", name);
	const char *shortened = function_short_name(&arena, name);
	assert_int_equal(text_length(shortened), 100);
	assert_true(text_is_utf8(shortened) && text_after(shortened, "größe::") && text_ends_with(shortened, "::end"));
}

RUN_TESTS(cmocka_unit_test(long_names_lose_their_arguments), cmocka_unit_test(what_is_still_long_loses_its_middle))

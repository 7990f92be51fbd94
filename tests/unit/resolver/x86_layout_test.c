#include "resolver/references/x86_layout.h"
#include "tests/support/unit.h"

#define CODE(text) BRACED((const uint8_t *)(text), sizeof(text) - 1)

TEST(each_instruction_has_its_length_and_operands)
{
	static const struct {
		const char *name;
		struct bytes bytes;
		size_t relative_at, immediate_size; /* The first is 0 without a distance. */
	} cases[] = {
		{ "ret", CODE("\xc3") },
		{ "call", CODE("\xe8\1\2\3\4"), 1, 4 },
		{ "jne, far", CODE("\x0f\x85\1\2\3\4"), 2, 4 },
		{ "cmp $n, %rax", CODE("\x48\x3d\1\2\3\4"), 0, 4 },
		{ "lea n(%rip)", CODE("\x48\x8d\x05\1\2\3\4"), 3 },
		{ "movw $n, n(%rip)", CODE("\x66\xc7\x05\1\2\3\4\5\6"), 3, 2 },
		{ "mov n(,%rax,4)", CODE("\x8b\x04\x85\1\2\3\4") },
		{ "movabs", CODE("\x48\xb8\1\2\3\4\5\6\7\1"), 0, 8 },
		{ "testb $n, 8(%rsp)", CODE("\xf6\x44\x24\x08\1"), 0, 1 },
		{ "neg %eax", CODE("\xf7\xd8") },
		{ "palignr", CODE("\x66\x0f\x3a\x0f\xc1\x08"), 0, 1 },
		{ "vzeroupper", CODE("\xc5\xf8\x77") },
		{ "vbroadcastsd n(%rip)", CODE("\xc4\xe2\x7d\x19\x05\1\2\3\4"), 5 },
		{ "vmovups n(%rip), %zmm0", CODE("\x62\xf1\x7c\x48\x10\x05\1\2\3\4"), 6 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct x86_layout got = { 0 };
		bool is_whole = x86_layout_of(cases[i].bytes, true, &got);
		struct x86_field relative = got.displacement.is_relative ? got.displacement : got.immediate;
		if (!is_whole || got.length != cases[i].bytes.size || got.immediate.size != cases[i].immediate_size ||
		    (relative.is_relative ? relative.offset : 0) != cases[i].relative_at)
			fail_msg("%s: %zu bytes", cases[i].name, got.length);
		assert_false(x86_layout_of((struct bytes){ cases[i].bytes.data, cases[i].bytes.size - 1 }, true, &got));
	}
}

TEST(operands_of_random_bytes_lie_within_them)
{
	struct random random = { 1 };
	for (int trial = 0; trial < 100000; trial++) {
		uint8_t data[20];
		struct bytes bytes = { data, random_below(&random, sizeof data) };
		for (size_t i = 0; i < bytes.size; i++)
			data[i] = (uint8_t)random_below(&random, 256);
		struct x86_layout got;
		if (!x86_layout_of(bytes, true, &got))
			continue;
		assert_in_range(got.length, 1, bytes.size);
		assert_in_range(got.displacement.offset + got.displacement.size, 0, got.immediate.offset);
		assert_int_equal(got.immediate.offset + got.immediate.size, got.length);
	}
}

RUN_TESTS(cmocka_unit_test(each_instruction_has_its_length_and_operands),
	  cmocka_unit_test(operands_of_random_bytes_lie_within_them))

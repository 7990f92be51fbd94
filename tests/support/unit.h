/* unit.h: cmocka, and what every unit test needs beside it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* A failed assertion leaves the test by longjmp, which cmocka 1.1 does not declare. These tell clang's analyzer. */
#undef fail
#define fail() (_fail(__FILE__, __LINE__), abort())
#undef assert_true
#define assert_true(condition)                               \
	do {                                                 \
		if (!(condition))                            \
			fail_msg("%s is false", #condition); \
	} while (0)
#undef assert_non_null
#define assert_non_null(pointer) assert_true((pointer) != NULL)

#define TEST(name) static void name(void **state UNUSED)

/* `RUN_TESTS(cmocka_unit_test(a), cmocka_unit_test(b))` defines main(). */
#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

#define assert_ok(call)                                          \
	do {                                                     \
		struct error *unexpected_ = (call);              \
		if (unexpected_)                                 \
			fail_msg("%s", error_text(unexpected_)); \
	} while (0)

/* The call must fail with that kind, and with `words` in its message. */
#define assert_fails(call, kind, words) assert_fails_at(call, kind, words, __FILE__, __LINE__)
void assert_fails_at(struct error *err, enum error_kind kind, const char *words, const char *file, int line);

/* A seeded generator for property tests: the same numbers on every machine. */
struct random {
	uint64_t state;
};

uint64_t random_next(struct random *random);
uint64_t random_below(struct random *random, uint64_t limit);
/* From 0 up to, but not including, 1. */
double random_unit(struct random *random);

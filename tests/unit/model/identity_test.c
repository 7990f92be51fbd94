#include "model/identity.h"
#include "tests/support/unit.h"

static void check(void (*identity)(const char *, struct buffer *), const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		AUTO_BUFFER got = { 0 };
		identity(cases[i][0], &got);
		assert_string_equal(buffer_text(&got), cases[i][1] ?: cases[i][0]);
	}
}

TEST(symbols_lose_what_changes_between_builds)
{
	static const char *const cases[][2] = {
		{ "solve.llvm.1234567890", "solve" },
		{ "solve.constprop.0.isra.0.cold", "solve" },
		{ "solve.part.3", "solve" },
		{ "solve.lto_priv.0", "solve" },
		{ "solve.__uniq.3141592653.llvm.42", "solve" },
		{ "ns::solve(int) [clone .isra.0] [clone .cold]", "ns::solve(int)" },
		{ "ns::solve(int) (.llvm.77)", "ns::solve(int)" },
		{ "app::run::h0123456789abcdef", "app::run" },
		{ "app::run::h0123456789abcdef.llvm.9", "app::run" },
		{ "<app[5f3c1d2e9a7b4c60]::T as core[9a7b4c605f3c1d2e]::Add>::add", "<app::T as core::Add>::add" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "GLIBC_2.2.5 printf", "printf" },
		{ "(GLIBC_2.2.5) memcpy", "memcpy" },
		{ "camlList__map_91", "camlList__map" },
		{ "camlList.map_3_91_code", "camlList.map" },
		{ "julia_solve_1234", "julia_solve" },
		{ "bpf_prog_6deef7357e7b4530_filter", "bpf_prog_filter" },
		{ "App$$Lambda$14/0x0000000800c03000.run", "App$$Lambda.run" },
		{ "JS:*solve /ci/17/main.js:12:5", "JS:solve main.js" },
		{ "LazyCompile:~solve /ci/18/main.js:14:5", "JS:solve main.js" },
		{ "JS:^parse /a/node_modules/@babel/core/index.js:1:2", "JS:parse node_modules/@babel/core/index.js" },
		{ "main.main.func1.2" },
		{ "main._omp_fn.1" },
		{ "strings.clone" },
		{ "caml_alloc_2" },
		{ "memcpy@plt" },
		{ "main.part_two" },
		{ "runtime.mallocgc" },
		{ "MY_TYPE make<int>(int)" },
		{ "log(char const*, ...)" },
		{ "at(int (&) [12345678])" },
		{ ".cold" },
		{ "step_1" },
		{ "" },
	};
	check(symbol_identity, cases, COUNT_OF(cases));
}

TEST(within_a_build_only_clones_are_one_function)
{
	static const char *const cases[][2] = {
		{ "solve.constprop.0.isra.0.cold", "solve" },
		{ "solve.lto_priv.1.cold", "solve.lto_priv.1" },
		{ "JS:*solve /ci/main.js:12:5", "JS:solve /ci/main.js:12:5" },
		{ "camlList__map_91" },
		{ "solve.llvm.77" },
	};
	check(symbol_function_name, cases, COUNT_OF(cases));
}

TEST(both_of_rusts_manglings_give_one_family)
{
	static const char *const cases[][2] = {
		{ "app::Stack<T>::push::{{closure}}", "app::Stack::push::closure" },
		{ "<app::Stack<u8>>::push::{closure#0}", "app::Stack::push::closure" },
		{ "core::ptr::drop_in_place::<u8>", "core::ptr::drop_in_place" },
		{ "std::vector<int>::size() const" },
	};
	check(symbol_family, cases, COUNT_OF(cases));
}

TEST(binaries_lose_folders_and_versions)
{
	static const char *const cases[][2] = {
		{ "/build/1234/bin/app", "app" },
		{ "/tmp/app (deleted)", "app" },
		{ "/lib/libc.so.6", "libc.so" },
		{ "/lib/libc-2.31.so", "libc.so" },
		{ "/usr/lib/libLLVM-17.0git.so.1", "libLLVM.so" },
		{ "/usr/lib/libpython3.11.so.1.0", "libpython.so" },
		{ "/usr/lib/libstd-8e9a7b4c605f3c1d.so", "libstd.so" },
		{ "/lib/ld-linux-aarch64.so.1", "ld-linux-aarch64.so" },
		{ "/lib/libbz2.so.1.0.4", "libbz2.so" },
		{ "/tmp/perf-4242.map", "perf.map" },
		{ "target/deps/sort-8e9a7b4c605f3c1d", "sort" },
		{ "bench.sort-2" },
		{ "[kernel]" },
		{ "" },
	};
	check(binary_identity, cases, COUNT_OF(cases));
}

TEST(events_lose_their_spelling)
{
	static const char *const cases[][2] = {
		{ "cycles:P", "cycles" },
		{ "cpu-cycles:uppp", "cycles" },
		{ "cpu_core/cycles/u", "cycles" },
		{ "cpu_atom/cycles:Pu/", "cycles" },
		{ "armv8_pmuv3_0/cpu_cycles,period=9/", "cycles" },
		{ "cycles/period=1000/u", "cycles" },
		{ "task-clock:u", "cpu-clock" },
		{ "cpu/event=0x3c,umask=1/u", "event=0x3c,umask=1" },
		{ "sched:sched_switch", "sched:sched-switch" },
		{ "ref-cycles" },
		{ "/" },
		{ "" },
	};
	check(event_identity, cases, COUNT_OF(cases));
}

TEST(any_name_has_an_identity_that_is_no_longer)
{
	static const char *const pieces[] = {
		".",	      "cold", "1",   " ",     "[",   "]::",   "::h",	  "0123456789abcdef",
		"@",	      "/",    ":",   "-",     "=",   ".so",   " (.",	  "A_1.0",
		" (deleted)", "u",    "JS:", "camlA", "_",   "_code", "$$Lambda", "bpf_prog_",
		"<",	      ">",    "{",   "#",     "llvm"
	};
	struct random random = { 7 };
	for (int round = 0; round < 20000; round++) {
		AUTO_BUFFER name = { 0 };
		AUTO_BUFFER identity = { 0 };
		for (uint64_t count = random_below(&random, 8); count > 0; count--)
			buffer_add_text(&name, pieces[random_below(&random, COUNT_OF(pieces))]);
		symbol_identity(buffer_text(&name), &identity);
		binary_identity(buffer_text(&name), &identity);
		event_identity(buffer_text(&name), &identity);
		symbol_function_name(buffer_text(&name), &identity);
		symbol_family(buffer_text(&name), &identity);
		symbol_position(buffer_text(&name));
		assert_in_range(identity.size, 0, 5 * name.size);
	}
}

RUN_TESTS(cmocka_unit_test(within_a_build_only_clones_are_one_function),
	  cmocka_unit_test(both_of_rusts_manglings_give_one_family),
	  cmocka_unit_test(symbols_lose_what_changes_between_builds),
	  cmocka_unit_test(binaries_lose_folders_and_versions), cmocka_unit_test(events_lose_their_spelling),
	  cmocka_unit_test(any_name_has_an_identity_that_is_no_longer))

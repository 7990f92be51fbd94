#include "resolver/xray/trace.h"

#include <sys/mman.h>

#include "base/file.h"
#include "tests/support/unit.h"

enum { ENTER, EXIT, TAIL_EXIT, FUNCTIONS = 6, THREADS = 3, DEEPEST = 12 };

struct log {
	struct buffer bytes;
	bool swap;
};

static struct error *read_trace(struct bytes log, struct xray_trace **out)
{
	AUTO_CLOSE int fd = memfd_create("log", MFD_CLOEXEC);
	TRY(file_write_fd(fd, "the log", log));
	return xray_trace_read(fd, log.size, out);
}

static void put(struct log *log, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buffer_add_byte(&log->bytes, (uint8_t)(value >> 8 * (log->swap ? size - 1 - i : i)));
}

static struct log new_log(bool swap, uint16_t type, uint64_t frequency)
{
	struct log log = { .swap = swap };
	put(&log, 3, 2);
	put(&log, type, 2);
	put(&log, 3, 4);
	put(&log, frequency, 8);
	put(&log, 0, 8);
	put(&log, 0, 8);
	return log;
}

static void record(struct log *log, int kind, uint32_t function, uint64_t clock, uint32_t thread)
{
	put(log, 0, 3);
	put(log, (uint64_t)kind, 1);
	put(log, function, 4);
	put(log, clock, 8);
	put(log, thread, 4);
	put(log, 1, 4);
	put(log, 0, 8);
}

static struct cost cost_of(const struct xray_trace *trace, uint32_t function)
{
	struct cost sum = { 0 };
	vector_for_each(call, &trace->calls)
		if (call->function == function)
			cost_add(&sum, call->self);
	return sum;
}

/* "+1@10" enters function 1 at tick 10, "-" returns and ">" returns by a tail call. */
static void record_script(struct log *log, const char *script)
{
	for (char *at = (char *)script; *at; at += strspn(at, " ")) {
		int kind = (int)strcspn("+->", (char[]){ *at, 0 });
		uint32_t function = (uint32_t)strtoul(at + 1, &at, 10);
		record(log, kind, function, strtoull(at + 1, &at, 10), 7);
	}
}

TEST(time_goes_to_the_innermost_open_call)
{
	static const struct {
		const char *name, *script;
		struct cost one, two;
		uint64_t unfinished, unmatched, frequency;
	} cases[] = {
		{ "nested", "+1@10 +2@13 -2@20 -1@30", { 1, 13 }, { 1, 7 } },
		{ "recursive", "+1@0 +1@5 -1@7 -1@10", { 2, 10 } },
		{ "tail call", "+1@0 >1@4 +2@5 -2@9", { 1, 4 }, { 1, 4 } },
		{ "exception", "+1@0 +2@2 -1@9", { 1, 2 }, { 1, 7 } },
		{ "exit()", "+1@0 +2@2 -2@9", { 0, 2 }, { 1, 7 }, .unfinished = 1 },
		{ "patched late", "+1@0 -2@2 -1@9", { 1, 9 }, .unmatched = 1 },
		{ "clock steps back", "+1@10 +2@8 -2@12 -1@15", { 1, 3 }, { 1, 2 } },
		{ "known frequency", "+1@0 -1@50", { 1, 25 }, .frequency = 2000000000 },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct log log = new_log(false, 0, cases[i].frequency);
		record_script(&log, cases[i].script);
		SCOPED(xray_trace) trace = NULL;
		assert_ok(read_trace(buffer_bytes(&log.bytes), &trace));
		struct cost got[] = { cost_of(trace, 1), cost_of(trace, 2) }, want[] = { cases[i].one, cases[i].two };
		if (memcmp(got, want, sizeof got) != 0 || trace->unfinished != cases[i].unfinished ||
		    trace->unmatched != cases[i].unmatched || trace->in_nanoseconds != (cases[i].frequency != 0))
			fail_msg("%s: %" PRIu64 " and %" PRIu64, cases[i].name, got[0].period, got[1].period);
		buffer_clear(&log.bytes);
	}
}

TEST(interleaved_threads_agree_with_a_plain_stack_in_either_byte_order)
{
	for (uint64_t seed = 1; seed <= 50; seed++) {
		struct random random = { seed };
		struct log log = new_log(seed % 2, 0, 0);
		uint32_t stack[THREADS][DEEPEST], depth[THREADS] = { 0 };
		uint64_t clock[THREADS] = { 0 };
		struct cost want[FUNCTIONS + 1] = { 0 };
		for (int step = 0; step < 400; step++) {
			uint32_t t = (uint32_t)random_below(&random, THREADS);
			uint64_t elapsed = random_below(&random, 1000);
			clock[t] += elapsed;
			if (depth[t])
				want[stack[t][depth[t] - 1]].period += elapsed;
			if (depth[t] == DEEPEST || (depth[t] && random_below(&random, 2))) {
				record(&log, EXIT, stack[t][--depth[t]], clock[t], t);
				want[stack[t][depth[t]]].samples++;
			} else {
				stack[t][depth[t]] = 1 + (uint32_t)random_below(&random, FUNCTIONS);
				record(&log, ENTER, stack[t][depth[t]++], clock[t], t);
			}
		}
		SCOPED(xray_trace) trace = NULL;
		assert_ok(read_trace(buffer_bytes(&log.bytes), &trace));
		for (uint32_t function = 1; function <= FUNCTIONS; function++) {
			struct cost got = cost_of(trace, function);
			assert_memory_equal(&got, &want[function], sizeof got);
		}
		assert_int_equal(trace->unfinished, depth[0] + depth[1] + depth[2]);
		buffer_clear(&log.bytes);
	}
}

TEST(a_torn_log_keeps_its_whole_records_and_a_damaged_one_is_refused)
{
	struct log log = new_log(false, 0, 0);
	record_script(&log, "+1@0 -1@5 +1@6");
	SCOPED(xray_trace) trace = NULL;
	assert_ok(read_trace((struct bytes){ log.bytes.data, log.bytes.size - 1 }, &trace));
	assert_true(trace->is_truncated);
	assert_int_equal(cost_of(trace, 1).period, 5);

	record(&log, 9, 1, 7, 7);
	assert_fails(read_trace(buffer_bytes(&log.bytes), &trace), ERR_INPUT, "byte 128");
	buffer_clear(&log.bytes);
}

TEST(a_long_log_loses_no_record)
{
	enum { CALLS = 20000 };
	struct log log = new_log(false, 0, 0);
	for (uint64_t call = 0; call < CALLS; call++) {
		record(&log, ENTER, 1, 10 * call, 7);
		record(&log, EXIT, 1, 10 * call + 3, 7);
	}
	SCOPED(xray_trace) trace = NULL;
	assert_ok(read_trace(buffer_bytes(&log.bytes), &trace));
	assert_int_equal(cost_of(trace, 1).samples, CALLS);
	assert_int_equal(cost_of(trace, 1).period, 3 * CALLS);
	assert_false(trace->is_truncated);
	buffer_clear(&log.bytes);
}

TEST(other_files_are_not_logs)
{
	static const uint8_t zeros[64], counters[64] = { 1 };
	assert_false(is_xray_log((struct bytes){ zeros, sizeof zeros }));
	assert_false(is_xray_log((struct bytes){ counters, sizeof counters }));
	assert_false(is_xray_log(bytes_of_text("PERFILE2 and then more than thirty-two bytes")));
}

RUN_TESTS(cmocka_unit_test(time_goes_to_the_innermost_open_call),
	  cmocka_unit_test(interleaved_threads_agree_with_a_plain_stack_in_either_byte_order),
	  cmocka_unit_test(a_torn_log_keeps_its_whole_records_and_a_damaged_one_is_refused),
	  cmocka_unit_test(a_long_log_loses_no_record), cmocka_unit_test(other_files_are_not_logs))

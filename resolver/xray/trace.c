#include "resolver/xray/trace.h"

#include <math.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"

enum { HEADER_SIZE = 32, RECORD_SIZE = 32, NEWEST_BASIC = 3, NEWEST_FDR = 5, FIRST_WITH_PID = 3 };
enum { PIECE_SIZE = 8192 * RECORD_SIZE };
enum { RECORD_FUNCTION, RECORD_ARGUMENT };
enum { ENTER, EXIT, TAIL_EXIT, ENTER_WITH_ARGS };
enum mode { NOT_XRAY, MODE_BASIC, MODE_FDR, MODE_PROFILING, MODE_YAML };

static const uint64_t profiling_magic = 0x7872617970726f66;

struct header {
	enum mode mode;
	bool swap;
	uint16_t version;
	uint64_t ticks_per_second;
};

/* The header has no magic number, so a basic log is told from other files by its first record too. */
static bool starts_with_a_call(struct bytes log, bool swap)
{
	const uint8_t *record = log.data + HEADER_SIZE;
	return log.size < HEADER_SIZE + RECORD_SIZE || (load_u16(record, swap) == RECORD_FUNCTION &&
							record[3] <= ENTER_WITH_ARGS && load_u32(record + 4, swap));
}

static struct header read_header(struct bytes log)
{
	static const char yaml[] = "---\nheader:\n  version:";
	if (log.size < HEADER_SIZE)
		return (struct header){ .mode = NOT_XRAY };
	if (memcmp(log.data, yaml, strlen(yaml)) == 0)
		return (struct header){ .mode = MODE_YAML };
	if (load_u64(log.data, false) == profiling_magic || load_u64(log.data, true) == profiling_magic)
		return (struct header){ .mode = MODE_PROFILING };

	struct header header = { .swap = load_u16(log.data, false) > UINT8_MAX };
	header.version = load_u16(log.data, header.swap);
	header.ticks_per_second = load_u64(log.data + 8, header.swap);
	uint16_t type = load_u16(log.data + 2, header.swap);
	if (header.version && header.version <= NEWEST_BASIC && type == 0 && starts_with_a_call(log, header.swap))
		header.mode = MODE_BASIC;
	if (header.version && header.version <= NEWEST_FDR && type == 1)
		header.mode = MODE_FDR;
	return header;
}

bool is_xray_log(struct bytes head)
{
	return read_header(head).mode != NOT_XRAY;
}

static struct error *check_mode(enum mode mode)
{
	static const char *const names[] = {
		[MODE_FDR] = "flight data recorder mode (xray-fdr)",
		[MODE_PROFILING] = "profiling mode (xray-profiling)",
		[MODE_YAML] = "llvm-xray's YAML form",
	};
	if (mode == NOT_XRAY)
		return error_new(ERR_INPUT, "it is not an XRay log");
	if (mode != MODE_BASIC)
		return error_new(ERR_INPUT, "it is an XRay log in %s: record with xray_mode=xray-basic", names[mode]);
	return NULL;
}

KHASH_INIT(xray_index, uint64_t, uint32_t, 1, hash_u64, kh_int64_hash_equal)

/* The entry for a pair of numbers, which starts as `fresh`. The pointer holds until the next call. */
static uint32_t *entry_for(kh_xray_index_t *index, uint32_t first, uint32_t second, size_t fresh)
{
	int absent;
	khiter_t at = kh_put(xray_index, index, (uint64_t)first << 32 | second, &absent);
	if (absent)
		kh_value(index, at) = (uint32_t)fresh;
	return &kh_value(index, at);
}

struct thread {
	uint32_t call; /* The innermost that is open, or NO_CALLER. */
	uint64_t clock;
};

struct replay {
	struct xray_trace *trace;
	VECTOR(struct thread) threads;
	kh_xray_index_t *thread_of; /* By process and thread id. */
	kh_xray_index_t *call_of;   /* By caller and function. */
	kh_xray_index_t *depth_of;  /* By thread and function: how many of its calls are open. */
};

static void replay_clear(struct replay *replay)
{
	xray_trace_free(replay->trace);
	vector_clear(&replay->threads);
	kh_destroy(xray_index, replay->thread_of);
	kh_destroy(xray_index, replay->call_of);
	kh_destroy(xray_index, replay->depth_of);
}

static void enter(struct replay *replay, uint32_t number, uint32_t function)
{
	struct thread *thread = &replay->threads.items[number];
	uint32_t call = *entry_for(replay->call_of, thread->call, function, replay->trace->calls.count);
	if (call == replay->trace->calls.count)
		vector_push(&replay->trace->calls, (struct xray_call){ .caller = thread->call, .function = function });
	thread->call = call;
	++*entry_for(replay->depth_of, number, function, 0);
}

/* An exception or longjmp leaves functions without a record, so a return also ends the calls that it had made. */
static void leave(struct replay *replay, uint32_t number, uint32_t function)
{
	struct thread *thread = &replay->threads.items[number];
	if (!*entry_for(replay->depth_of, number, function, 0)) {
		replay->trace->unmatched++;
		return;
	}
	struct xray_call *call;
	do {
		call = &replay->trace->calls.items[thread->call];
		call->self.samples++;
		--*entry_for(replay->depth_of, number, call->function, 0);
		thread->call = call->caller;
	} while (call->function != function);
}

static struct error *replay_record(struct replay *replay, const struct header *header, const uint8_t *record)
{
	uint16_t type = load_u16(record, header->swap);
	uint8_t kind = record[3];
	if (type == RECORD_ARGUMENT)
		return NULL;
	if (type != RECORD_FUNCTION || kind > ENTER_WITH_ARGS)
		return error_new(ERR_INPUT, "it is of an unknown kind");

	uint32_t function = load_u32(record + 4, header->swap), tid = load_u32(record + 16, header->swap);
	uint32_t pid = header->version >= FIRST_WITH_PID ? load_u32(record + 20, header->swap) : 0;
	uint64_t clock = load_u64(record + 8, header->swap);
	uint32_t number = *entry_for(replay->thread_of, pid, tid, replay->threads.count);
	if (number == replay->threads.count)
		vector_push(&replay->threads, (struct thread){ .call = NO_CALLER });

	assert(number < replay->threads.count);

	/* The clock may step back when a thread moves to another core. */
	struct thread *thread = &replay->threads.items[number];
	if (thread->call != NO_CALLER && clock > thread->clock)
		replay->trace->calls.items[thread->call].self.period += clock - thread->clock;
	thread->clock = thread->call == NO_CALLER ? clock : MAX(clock, thread->clock);
	if (kind == ENTER || kind == ENTER_WITH_ARGS)
		enter(replay, number, function);
	else
		leave(replay, number, function);
	return NULL;
}

static void finish(struct replay *replay, uint64_t ticks_per_second)
{
	struct xray_trace *trace = replay->trace;
	vector_for_each(thread, &replay->threads)
		for (uint32_t call = thread->call; call != NO_CALLER; call = trace->calls.items[call].caller)
			trace->unfinished++;
	trace->in_nanoseconds = ticks_per_second != 0;
	if (!ticks_per_second)
		return;
	vector_for_each(call, &trace->calls) {
		double nanoseconds = round((double)call->self.period * 1e9 / (double)ticks_per_second);
		call->self.period = (uint64_t)fmin(nanoseconds, 0x1p63);
	}
}

/* It goes piece by piece, since a log may be larger than a 32-bit address space. */
static struct error *replay_records(struct replay *replay, const struct header *header, int fd, uint64_t size)
{
	AUTO_BUFFER piece = { 0 };
	for (uint64_t start = HEADER_SIZE; start < size; start += PIECE_SIZE) {
		piece.size = 0;
		TRY(file_read_range(fd, start, (size_t)MIN(size - start, PIECE_SIZE), &piece));
		for (size_t at = 0; piece.size - at >= RECORD_SIZE; at += RECORD_SIZE)
			TRY(error_wrap(replay_record(replay, header, piece.data + at), "the record at byte %" PRIu64,
				       start + at));
	}
	replay->trace->is_truncated = (size - HEADER_SIZE) % RECORD_SIZE != 0;
	return NULL;
}

struct error *xray_trace_read(int fd, uint64_t size, struct xray_trace **out)
{
	AUTO_BUFFER head = { 0 };
	TRY(file_read_range(fd, 0, (size_t)MIN(size, XRAY_HEAD_SIZE), &head));
	struct header header = read_header(buffer_bytes(&head));
	TRY(check_mode(header.mode));
	if (size / RECORD_SIZE >= NO_CALLER)
		return error_new(ERR_LIMIT, "it has more than %u records", NO_CALLER);

	__attribute__((cleanup(replay_clear))) struct replay replay = {
		.trace = NEW(struct xray_trace),
		.thread_of = kh_init(xray_index),
		.call_of = kh_init(xray_index),
		.depth_of = kh_init(xray_index),
	};
	TRY(replay_records(&replay, &header, fd, size));
	finish(&replay, header.ticks_per_second);
	*out = TAKE(replay.trace);
	return NULL;
}

void xray_trace_free(struct xray_trace *trace)
{
	if (trace)
		vector_clear(&trace->calls);
	free(trace);
}

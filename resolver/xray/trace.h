/* trace.h: an XRay basic-mode log, replayed into a tree of calls. It knows functions by their ids alone. */
#pragma once

#include "base/error.h"
#include "model/profile.h"

/* The calls of one function from one stack of callers. */
struct xray_call {
	uint32_t caller; /* An earlier index, or NO_CALLER. */
	uint32_t function;
	struct cost self; /* The calls that returned, and the time in the function itself. */
};

/* An id is a binary's number, which is 0 for the program, and then the function's in that binary's map. */
enum { XRAY_FUNCTION_BITS = 24, XRAY_MOST_BINARIES = 256 };

static inline uint32_t xray_binary_number(const struct xray_call *call)
{
	return call->function >> XRAY_FUNCTION_BITS;
}

static inline uint32_t xray_function_number(const struct xray_call *call)
{
	return call->function & ((1U << XRAY_FUNCTION_BITS) - 1);
}

struct xray_trace {
	VECTOR(struct xray_call) calls;
	bool in_nanoseconds; /* Or else in ticks, since the log does not say how fast its clock runs. */
	bool is_truncated;
	uint64_t unfinished; /* Calls that had not returned when the log ended. Their time counts until then. */
	uint64_t unmatched;  /* Returns from calls that began before the log did. */
};

enum { XRAY_HEAD_SIZE = 64 };

/* Whether a file starts as an XRay log of any mode does. XRAY_HEAD_SIZE bytes are enough. */
bool is_xray_log(struct bytes head);

/* Reads the file's first `size` bytes. ERR_INPUT for a damaged log, and by name for one of another mode. */
MUST_USE struct error *xray_trace_read(int fd, uint64_t size, struct xray_trace **out);
void xray_trace_free(struct xray_trace *trace);
DEFINE_DROP(xray_trace, xray_trace_free)

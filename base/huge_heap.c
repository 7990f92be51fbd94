#include "base/huge_heap.h"

#include <sys/mman.h>

#include "base/alloc.h"

enum { HUGE_PAGE = 2 << 20, ADVISED_SIZE = 6 * HUGE_PAGE };

/* Takes up the heap below the first huge page, and is never touched. */
static void *volatile filler;

void huge_heap_start(void)
{
	alloc_keep_freed_memory();
	char *block = xmalloc(ADVISED_SIZE + HUGE_PAGE);
	size_t gap = HUGE_PAGE - (uintptr_t)block % HUGE_PAGE;
	madvise(block + gap, ADVISED_SIZE, MADV_HUGEPAGE);
	filler = xreallocarray(block, 1, gap);
}

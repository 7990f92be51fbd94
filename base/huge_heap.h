/* huge_heap.h: for commands so short that page faults are much of their time. */
#pragma once

/*
 * Makes the main thread's next megabytes of heap come in huge pages where the kernel has them, and keeps freed memory
 * for reuse. One huge page costs a seventh of the faults for half its size. Call it once, before starting threads.
 */
void huge_heap_start(void);

/* interrupt.h: tells long work anywhere in the process to give up, so that it can end soon after SIGTERM. */
#pragma once

#include "base/error.h"

/* Safe in a signal handler. It cannot be undone. */
void interrupt_work(void);
/* ERR_TRANSIENT once work has been interrupted, or else the error of one of this thread's watches. */
MUST_USE struct error *interrupt_check(void);

/* A further reason for one thread to give up, such as a deadline. Watches nest, and end in reverse order. */
struct interrupt_watch {
	struct error *(*check)(void *context);
	void *context;
	struct interrupt_watch *outer;
};

void interrupt_watch_begin(struct interrupt_watch *watch);
void interrupt_watch_end(const struct interrupt_watch *watch);

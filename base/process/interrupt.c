#include "base/process/interrupt.h"

#include <stdatomic.h>

static atomic_bool interrupted;
static _Thread_local struct interrupt_watch *innermost;

void interrupt_work(void)
{
	interrupted = true;
}

struct error *interrupt_check(void)
{
	for (const struct interrupt_watch *watch = innermost; watch; watch = watch->outer)
		TRY(watch->check(watch->context));
	return interrupted ? error_new(ERR_TRANSIENT, "interrupted by a signal") : NULL;
}

void interrupt_watch_begin(struct interrupt_watch *watch)
{
	watch->outer = innermost;
	innermost = watch;
}

void interrupt_watch_end(const struct interrupt_watch *watch)
{
	assert(watch == innermost);
	innermost = watch->outer;
}

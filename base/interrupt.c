#include "base/interrupt.h"

#include <stdatomic.h>

static atomic_bool interrupted;

void interrupt_work(void)
{
	interrupted = true;
}

struct error *interrupt_check(void)
{
	return interrupted ? error_new(ERR_PASSING, "interrupted by a shutdown") : NULL;
}

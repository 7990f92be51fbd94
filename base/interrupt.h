/* interrupt.h: tells long work anywhere in the process to give up, so that it can end soon after SIGTERM. */
#pragma once

#include "base/error.h"

/* Safe in a signal handler. It cannot be undone. */
void interrupt_work(void);
/* ERR_PASSING once work has been interrupted. */
MUST_USE struct error *interrupt_check(void);

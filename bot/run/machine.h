/* machine.h: what this machine says about itself. As for perf, SYSFS_PATH and PROC_PATH may stand for /sys and /proc.
 */
#pragma once

#include "base/arena.h"
#include "base/json.h"

/* A new object with the processor, its architecture and number of cores, the kernel and the frequency governor. */
json_t *machine_describe(void);

/* The value of /proc/sys/kernel/NAME. False if it cannot be read. */
bool machine_kernel_setting(const char *name, int64_t *out);

/* For perf's -e: the cycles of user code, with an event for each kind of core. NULL if no counters are listed. */
const char *machine_cycle_events(struct arena *arena);

/* running_kernel.h: what the kernel of this machine can tell about a recording that was made under it. */
#pragma once

#include "base/cursor.h"
#include "resolver/symbols/finder.h"

/* By its build id or, if the recording has none, by the host's name and the kernel's release. */
bool running_kernel_made(const struct recording_place *recording);
/* The same, and in this boot. */
bool running_kernel_made_since_boot(const struct recording_place *recording);
/* This process's own. Empty if it has none. */
struct bytes running_vdso(void);

/* paired_symbols.h: the part of pairing_init() that makes a row for each function. */
#pragma once

#include "model/pairing.h"

/* After the binaries have been paired. `grouped` has each side's entry in `groups` for each of its binaries. */
void pairing_add_symbols(struct pairing *pairing, struct binary_groups *groups,
			 const struct grouped_binary **grouped[SIDES]);

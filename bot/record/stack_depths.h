/* stack_depths.h: whether one way of recording a program's call stacks loses callers that another finds. */
#pragma once

#include "model/profile.h"

/*
 * The two are different runs. So each function's stacks are held against its shallowest in the reference, which, unlike
 * a mean depth, does not follow the luck of sampling.
 */
bool stacks_lack_callers(const struct profile *tried, const struct profile *reference);

/* bisection.h: what `bisect` has found. */
#pragma once

#include "bot/bisect/bisect.h"

void bisection_print(const struct bisect_result *result);
void bisection_print_json(const struct bisect_result *result);

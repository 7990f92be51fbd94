/* annotation.h: a function's listing or its parts, as tables. */
#pragma once

#include "resolver/disasm/annotation.h"
#include "views/annotation/division.h"

void annotation_print(const struct annotation *annotation, bool has_two_inputs);
void division_print(const struct division *division);

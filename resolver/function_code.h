/* function_code.h: gathers what model/code.h keeps of one function. resolver/symbols/module.h has the entry points. */
#pragma once

#include "model/code.h"
#include "resolver/symbols/image.h"
#include "resolver/symbols/module.h"

/* Sets an empty code's bytes and ranges. False if the image, which may be NULL, does not have them. */
bool function_code_load(struct image *image, const struct symbol *symbol, struct code *code);

/* Where a call or a long jump would go, if an instruction started here. `rest` has at least four bytes. */
bool possible_target(enum code_mode mode, struct bytes rest, uint64_t address, uint64_t *target);

/*
 * jump_tables.h: where a function's switch statements may go, on machines that keep the tables apart from the code.
 * It knows the few sequences that gcc and clang write, and needs no disassembler.
 */
#pragma once

#include "model/code.h"
#include "resolver/symbols/image.h"

/*
 * Sets the jumps of the code, which has the symbol's bytes and ranges. A jump's offset may lie within its instruction.
 */
void jump_tables_read(struct image *image, const struct symbol *symbol, struct code *code);

/* places.h: what the addresses in a function stand for, in terms that stay the same when it is linked again. */
#pragma once

#include "resolver/references/fields.h"
#include "resolver/symbols/image.h"

/* Sets the place of each field that has a target and no place yet. The places point into the image. */
void places_describe(struct image *image, const struct symbol *function, const struct code *code,
		     struct address_fields *fields);

/* Fills `code->references`. Its bytes, ranges and fixed span must be set. */
void places_keep(struct image *image, const struct symbol *function, struct code *code);

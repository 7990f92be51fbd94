/* places.h: what the addresses in a function stand for, in terms that stay the same when it is linked again. */
#pragma once

#include "resolver/references/fields.h"
#include "resolver/symbols/image.h"

/* Sets the place of each field that has a target and no place yet. The places point into the image. */
void places_describe(struct image *image, const struct symbol *function, const struct code *code,
		     struct address_fields *fields);

/* Fills `code->references` from its fields, which have their places. */
void places_keep(const struct address_fields *fields, struct code *code);

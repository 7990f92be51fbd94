/* original_symbol.h: which of a function's symbols tells its source file. A clone is static even if the original is
 * not. */
#pragma once

#include "model/identity.h"
#include "model/profile.h"

/* For each of the symbols in turn, from NULL. It ends with the original, or else with the first clone. */
static inline const struct profile_symbol *original_symbol(const struct profile_symbol *so_far,
							   const struct profile_symbol *next)
{
	return so_far && symbol_is_clone(next->name) ? so_far : next;
}

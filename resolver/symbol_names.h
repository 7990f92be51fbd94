/* symbol_names.h: what a profile calls a symbol that a module gave. */
#pragma once

#include "resolver/symbols/module.h"

/* Sets the names, the aliases, the source file and is_global, with copies in the arena. `module` may be NULL. */
void symbol_names_set(const struct module *module, const struct symbol *symbol, struct arena *arena,
		      struct profile_symbol *out);
/* Of those, only the source file and is_global. */
void symbol_names_set_origin(const struct module *module, const struct symbol *symbol, struct arena *arena,
			     struct profile_symbol *out);
/* After either, gives a source file to a symbol that only debug information tells from another. It may read that. */
void symbol_names_tell_twins(const struct module *module, const struct symbol *symbol, struct arena *arena,
			     struct profile_symbol *out);
/* For each of the profile's symbols, whether another may be its twin. The caller frees it. */
bool *symbol_names_find_twins(const struct profile *profile);

/*
 * profile_builder.h: builds a profile. Every cost is added to exactly one row: a symbol, or a reason for having none.
 */
#pragma once

#include "resolver/resolve.h"
#include "resolver/symbols/module.h"

struct profile_builder;

/* Takes over the profile, which has all its events and nothing else yet. `options` must outlive the builder. */
struct profile_builder *profile_builder_new(struct profile *profile, const struct resolve_options *options);
void profile_builder_free(struct profile_builder *builder);

/* The same number for the same path and id. */
uint32_t profile_builder_binary(struct profile_builder *builder, const char *path, const struct build_id *id);
/*
 * The number of the row for a symbol, or for one binary's cost that is unresolved for one reason. `binary` may be
 * NO_BINARY and `module` NULL. The symbol's name must last until profile_builder_finish().
 */
uint32_t profile_builder_row(struct profile_builder *builder, uint32_t binary, const struct module *module,
			     const struct location *location);
void profile_builder_add_cost(struct profile_builder *builder, uint32_t row, size_t event, struct cost cost);
/* Says at which instruction a part of the row's cost lies. */
void profile_builder_add_hit(struct profile_builder *builder, uint32_t row, struct elf_address address, size_t event,
			     struct cost cost);

/* The node of the call tree for a call from `caller`, another node or NO_CALLER, to the row's function. */
uint32_t profile_builder_call(struct profile_builder *builder, uint32_t caller, uint32_t row);
/* The same, where the instruction is known. */
uint32_t profile_builder_call_at(struct profile_builder *builder, uint32_t caller, uint32_t row,
				 struct elf_address site);
void profile_builder_add_call_cost(struct profile_builder *builder, uint32_t call, size_t event, struct cost cost);
/* In both ends, `symbol` is a row. */
void profile_builder_add_branch(struct profile_builder *builder, struct profile_branch branch);

/* Applies the threshold, and gives the kept symbols their names and detail. The caller owns the profile. */
struct profile *profile_builder_finish(struct profile_builder *builder);
/* Only searches for the files that profile_builder_finish() would use. Returns whether there is any cost. */
bool profile_builder_find_files(struct profile_builder *builder);

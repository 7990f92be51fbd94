/* profile_builder.h: builds a profile by crediting costs to places, so that every cost ends in exactly one row. */
#pragma once

#include "resolver/resolve.h"
#include "resolver/symbols/module.h"

struct profile_builder;

/* Takes over the profile, which has all its events and nothing else yet. `options` must outlive the ledger. */
struct profile_builder *profile_builder_new(struct profile *profile, const struct resolve_options *options);
void profile_builder_free(struct profile_builder *builder);
DEFINE_DROP(profile_builder, profile_builder_free)

/* The same number for the same path and id. */
uint32_t profile_builder_binary(struct profile_builder *builder, const char *path, const struct build_id *id);
/*
 * The account of a symbol, or of one binary's cost that is unresolved for one reason. `binary` may be NO_BINARY and
 * `module` NULL. The symbol's name must last until profile_builder_finish().
 */
uint32_t profile_builder_row(struct profile_builder *builder, uint32_t binary, const struct module *module,
			     const struct location *location);
void profile_builder_add_cost(struct profile_builder *builder, uint32_t row, size_t event, struct cost cost);
/* Says where a part of the credited cost lies. `address` is a location's. */
void profile_builder_add_hit(struct profile_builder *builder, uint32_t row, struct elf_address address, size_t event,
			     struct cost cost);

/* The node of the call tree for a call from `caller`, another node or NO_CALLER, to the account's function. */
uint32_t profile_builder_call(struct profile_builder *builder, uint32_t caller, uint32_t row);
void profile_builder_add_call_cost(struct profile_builder *builder, uint32_t call, size_t event, struct cost cost);
/* The places' `symbol` is an account. */
void profile_builder_add_branch(struct profile_builder *builder, struct profile_branch branch);

/* Applies the threshold, and gives the kept symbols their names and detail. The caller owns the profile. */
struct profile *profile_builder_finish(struct profile_builder *builder);
/* In place of that: only makes the searches for files that it would make. Returns whether there is any cost. */
bool profile_builder_find_files(struct profile_builder *builder);

/* profile_builder.h: builds a profile by crediting costs to places, so that every cost ends in exactly one row. */
#pragma once

#include "resolver/resolve.h"
#include "resolver/symbols/module.h"

struct ledger;

/* Takes over the profile, which has all its events and nothing else yet. `options` must outlive the ledger. */
struct ledger *ledger_new(struct profile *profile, const struct resolve_options *options);
void ledger_free(struct ledger *ledger);
DEFINE_DROP(ledger, ledger_free)

/* The same number for the same path and id. */
uint32_t ledger_binary(struct ledger *ledger, const char *path, const struct build_id *id);
/*
 * The account of a symbol, or of one binary's cost that is unresolved for one reason. `binary` may be NO_BINARY and
 * `module` NULL. The symbol's name must last until ledger_finish().
 */
uint32_t ledger_account(struct ledger *ledger, uint32_t binary, const struct module *module,
			const struct location *location);
void ledger_credit(struct ledger *ledger, uint32_t account, size_t event, struct cost cost);
/* Says where a part of the credited cost lies. `address` is a location's. */
void ledger_add_hit(struct ledger *ledger, uint32_t account, uint64_t address, size_t event, struct cost cost);

/* The node of the call tree for a call from `caller`, another node or NO_CALLER, to the account's function. */
uint32_t ledger_call(struct ledger *ledger, uint32_t caller, uint32_t account);
void ledger_credit_call(struct ledger *ledger, uint32_t call, size_t event, struct cost cost);
/* The places' `symbol` is an account. */
void ledger_add_branch(struct ledger *ledger, struct profile_branch branch);

/* Applies the threshold, and gives the kept symbols their names and detail. The caller owns the profile. */
struct profile *ledger_finish(struct ledger *ledger);

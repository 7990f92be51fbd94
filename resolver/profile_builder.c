#include "resolver/profile_builder.h"

#include "base/hash.h"
#include "base/names.h"
#include "base/radix.h"
#include "model/threshold.h"
#include "resolver/symbols/demangle.h"

#define NOTHING UINT32_MAX

/* For unresolved cost, the name is NULL and the address is the reason. */
struct account_key {
	const char *name;
	uint64_t address;
	uint32_t binary;
};

struct account {
	struct account_key key;
	uint64_t size;
	const struct module *module;
	struct cost *costs; /* NULL until it is credited. */
	uint32_t frame, symbol;
	bool in_detail;
};

struct posting {
	uint64_t address;
	uint32_t account, event;
	struct cost cost;
};

#define hash_account(key) hash_u64((key).address + ((uint64_t)(key).binary << 48))
#define accounts_equal(a, b)                                       \
	((a).address == (b).address && (a).binary == (b).binary && \
	 ((a).name == (b).name || text_equal((a).name, (b).name)))
KHASH_INIT(account, struct account_key, uint32_t, 1, hash_account, accounts_equal)
KHASH_INIT(call, uint64_t, uint32_t, 1, hash_u64, kh_int64_hash_equal)

struct profile_builder {
	struct profile *profile;
	const struct resolve_options *options;
	struct names binaries;
	VECTOR(struct account) accounts;
	VECTOR(struct posting) postings;
	khash_t(account) *account_numbers;
	khash_t(call) *call_numbers;
};

struct profile_builder *profile_builder_new(struct profile *profile, const struct resolve_options *options)
{
	struct profile_builder *builder = NEW(struct profile_builder);
	*builder = (struct profile_builder){ profile, options, .account_numbers = kh_init(account),
					     .call_numbers = kh_init(call) };
	return builder;
}

void profile_builder_free(struct profile_builder *builder)
{
	if (!builder)
		return;
	profile_free(builder->profile);
	names_clear(&builder->binaries);
	vector_clear(&builder->accounts);
	vector_clear(&builder->postings);
	kh_destroy(account, builder->account_numbers);
	kh_destroy(call, builder->call_numbers);
	free(builder);
}

uint32_t profile_builder_binary(struct profile_builder *builder, const char *path, const struct build_id *id)
{
	struct profile *profile = builder->profile;
	struct build_id_text hex = build_id_format(id);
	AUTO_FREE char *key = xasprintf("%s %s", hex.text, path);
	size_t number = names_add(&builder->binaries, key);
	if (number == profile->binaries.count)
		vector_push(&profile->binaries,
			    (struct profile_binary){ arena_text(&profile->arena, path),
						     id->size ? arena_text(&profile->arena, hex.text) : NULL,
						     profile_new_costs(profile) });
	return (uint32_t)number;
}

uint32_t profile_builder_account(struct profile_builder *builder, uint32_t binary, const struct module *module,
				 const struct location *location)
{
	const struct symbol *symbol = &location->symbol;
	struct account_key key = { symbol->name, symbol->name ? symbol->address : location->reason, binary };
	int is_new;
	khint_t slot = kh_put(account, builder->account_numbers, key, &is_new);
	if (is_new) {
		kh_val(builder->account_numbers, slot) = (uint32_t)builder->accounts.count;
		vector_push(&builder->accounts,
			    (struct account){ key, symbol->size, module, NULL, NOTHING, NO_SYMBOL });
	}
	return kh_val(builder->account_numbers, slot);
}

static struct cost *costs_of(struct profile_builder *builder, uint32_t number)
{
	struct account *account = &builder->accounts.items[number];
	return account->costs = account->costs ?: profile_new_costs(builder->profile);
}

void profile_builder_credit(struct profile_builder *builder, uint32_t account, size_t event, struct cost cost)
{
	cost_add(&costs_of(builder, account)[event], cost);
}

void profile_builder_add_hit(struct profile_builder *builder, uint32_t account, uint64_t address, size_t event,
			     struct cost cost)
{
	if (builder->accounts.items[account].key.name)
		vector_push(&builder->postings, (struct posting){ address, account, (uint32_t)event, cost });
}

static uint32_t frame_of(struct profile_builder *builder, struct account *account)
{
	struct profile *profile = builder->profile;
	if (account->frame != NOTHING)
		return account->frame;
	struct profile_frame *frame = vector_add(&profile->frames);
	frame->binary = account->key.binary == NO_BINARY ? NULL : profile->binaries.items[account->key.binary].path;
	frame->raw_name = arena_text(&profile->arena, account->key.name);
	frame->name = frame->raw_name ? demangle(&profile->arena, frame->raw_name) : NULL;
	return account->frame = (uint32_t)profile->frames.count - 1;
}

uint32_t profile_builder_call(struct profile_builder *builder, uint32_t caller, uint32_t account)
{
	struct profile *profile = builder->profile;
	int is_new;
	khint_t slot = kh_put(call, builder->call_numbers, (uint64_t)caller << 32 | account, &is_new);
	if (is_new) {
		kh_val(builder->call_numbers, slot) = (uint32_t)profile->calls.count;
		vector_push(&profile->calls,
			    (struct profile_call){ caller, frame_of(builder, &builder->accounts.items[account]),
						   profile_new_costs(profile) });
	}
	return kh_val(builder->call_numbers, slot);
}

void profile_builder_credit_call(struct profile_builder *builder, uint32_t call, size_t event, struct cost cost)
{
	cost_add(&builder->profile->calls.items[call].costs[event], cost);
}

void profile_builder_add_branch(struct profile_builder *builder, struct profile_branch branch)
{
	costs_of(builder, branch.from.symbol);
	costs_of(builder, branch.to.symbol);
	vector_push(&builder->profile->branches, branch);
}

static void add_rows(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	vector_for_each(account, &builder->accounts) {
		const struct account_key *key = &account->key;
		if (!account->costs)
			continue;
		for (size_t event = 0; event < profile->events.count; event++) {
			cost_add(&profile->events.items[event].total, account->costs[event]);
			if (key->binary != NO_BINARY)
				cost_add(&profile->binaries.items[key->binary].costs[event], account->costs[event]);
		}
		if (key->name)
			vector_push(&profile->symbols,
				    (struct profile_symbol){ key->binary, key->name, key->name, key->address,
							     account->size, account->costs });
		else
			vector_push(&profile->unresolved,
				    (struct profile_unresolved){ key->binary, (enum unresolved_reason)key->address,
								 account->costs });
	}
}

static void complete_symbol(struct profile_builder *builder, struct profile_symbol *symbol, struct buffer *scratch)
{
	struct profile *profile = builder->profile;
	struct account_key key = { symbol->raw_name, symbol->address, symbol->binary };
	struct account *account =
		&builder->accounts
			 .items[kh_val(builder->account_numbers, kh_get(account, builder->account_numbers, key))];
	account->symbol = (uint32_t)(symbol - profile->symbols.items);
	symbol->raw_name = arena_text(&profile->arena, key.name);
	symbol->name = demangle(&profile->arena, symbol->raw_name);
	struct symbol_filter only = builder->options->only;
	account->in_detail = !only.wants || only.wants(only.context, symbol, account->symbol);
	if (!account->module || !account->in_detail || !builder->options->code)
		return;
	scratch->size = 0;
	module_pack_code(account->module, &(struct symbol){ key.name, key.address, symbol->size }, scratch);
	if (scratch->size)
		symbol->code =
			(struct bytes){ arena_copy(&profile->arena, scratch->data, scratch->size), scratch->size };
}

static uint64_t address_of(const void *posting)
{
	return ((const struct posting *)posting)->address;
}

static uint64_t account_of(const void *posting)
{
	return ((const struct posting *)posting)->account;
}

static void add_hits(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	size_t kept = 0;
	vector_for_each(posting, &builder->postings)
		if (builder->accounts.items[posting->account].in_detail)
			builder->postings.items[kept++] = *posting;
	builder->postings.count = kept;
	vector_sort_by(&builder->postings, address_of);
	vector_sort_by(&builder->postings, account_of);

	struct profile_hit *next = arena_alloc(&profile->arena, kept, sizeof *next);
	vector_for_each(posting, &builder->postings) {
		struct profile_symbol *symbol =
			&profile->symbols.items[builder->accounts.items[posting->account].symbol];
		if (!symbol->hit_count)
			symbol->hits = next;
		if (!symbol->hit_count || next[-1].address != posting->address) {
			*next++ = (struct profile_hit){ posting->address, profile_new_costs(profile) };
			symbol->hit_count++;
		}
		cost_add(&next[-1].costs[posting->event], posting->cost);
	}
}

struct profile *profile_builder_finish(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	AUTO_BUFFER scratch = { 0 };
	add_rows(builder);
	profile_apply_threshold(profile, profile->branches.count ? 0 : builder->options->threshold);
	vector_for_each(symbol, &profile->symbols)
		complete_symbol(builder, symbol, &scratch);
	add_hits(builder);
	vector_for_each(branch, &profile->branches) {
		branch->from.symbol = builder->accounts.items[branch->from.symbol].symbol;
		branch->to.symbol = builder->accounts.items[branch->to.symbol].symbol;
	}
	return TAKE(builder->profile);
}

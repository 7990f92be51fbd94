#include "resolver/profile_builder.h"

#include "base/hash.h"
#include "base/names.h"
#include "base/radix.h"
#include "model/demangle.h"
#include "model/threshold.h"
#include "resolver/symbol_names.h"

#define NO_FRAME UINT32_MAX

/* For unresolved cost, the name is NULL and the address is the reason. */
struct row_key {
	const char *name;
	uint64_t address;
	uint32_t binary;
};

struct row {
	struct row_key key;
	uint64_t size;
	const struct module *module;
	struct cost *costs; /* NULL until a cost is added. */
	uint32_t frame, symbol;
};

struct unsorted_hit {
	struct elf_address address;
	uint32_t row, event;
	struct cost cost;
};

#define hash_row(key) hash_u64((key).address + ((uint64_t)(key).binary << 48))
#define rows_equal(a, b)                                           \
	((a).address == (b).address && (a).binary == (b).binary && \
	 ((a).name == (b).name || text_equal((a).name, (b).name)))
KHASH_INIT(row, struct row_key, uint32_t, 1, hash_row, rows_equal)
KHASH_INIT(call, uint64_t, uint32_t, 1, hash_u64, kh_int64_hash_equal)

struct profile_builder {
	struct profile *profile;
	const struct resolve_options *options;
	struct names binaries;
	VECTOR(struct row) rows;
	VECTOR(struct unsorted_hit) hits;
	khash_t(row) *row_numbers;
	khash_t(call) *call_numbers;
	khash_t(row) *site_frames; /* A key has an address and, in place of the binary, a row. */
};

struct profile_builder *profile_builder_new(struct profile *profile, const struct resolve_options *options)
{
	struct profile_builder *builder = NEW(struct profile_builder);
	*builder = (struct profile_builder){ .profile = profile,
					     .options = options,
					     .row_numbers = kh_init(row),
					     .call_numbers = kh_init(call),
					     .site_frames = kh_init(row) };
	return builder;
}

void profile_builder_free(struct profile_builder *builder)
{
	if (!builder)
		return;
	profile_free(builder->profile);
	names_clear(&builder->binaries);
	vector_clear(&builder->rows);
	vector_clear(&builder->hits);
	kh_destroy(row, builder->row_numbers);
	kh_destroy(row, builder->site_frames);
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
		vector_push(
			&profile->binaries,
			(struct profile_binary){ .path = arena_text(&profile->arena, path),
						 .build_id = id->size ? arena_text(&profile->arena, hex.text) : NULL,
						 .costs = profile_new_costs(profile) });
	return (uint32_t)number;
}

uint32_t profile_builder_row(struct profile_builder *builder, uint32_t binary, const struct module *module,
			     const struct location *location)
{
	const struct symbol *symbol = &location->symbol;
	struct row_key key = { .name = symbol->name,
			       .address = symbol->name ? symbol->address.value : location->reason,
			       .binary = binary };
	int is_new;
	khint_t slot = kh_put(row, builder->row_numbers, key, &is_new);
	if (is_new) {
		kh_val(builder->row_numbers, slot) = (uint32_t)builder->rows.count;
		vector_push(&builder->rows, (struct row){ .key = key,
							  .size = symbol->size,
							  .module = module,
							  .frame = NO_FRAME,
							  .symbol = NO_SYMBOL });
	}
	return kh_val(builder->row_numbers, slot);
}

static struct cost *costs_of(struct profile_builder *builder, uint32_t number)
{
	struct row *row = &builder->rows.items[number];
	return row->costs = row->costs ?: profile_new_costs(builder->profile);
}

void profile_builder_add_cost(struct profile_builder *builder, uint32_t row, size_t event, struct cost cost)
{
	cost_add(&costs_of(builder, row)[event], cost);
}

void profile_builder_add_hit(struct profile_builder *builder, uint32_t row, struct elf_address address, size_t event,
			     struct cost cost)
{
	if (builder->rows.items[row].key.name)
		vector_push(&builder->hits,
			    (struct unsorted_hit){
				    .address = address, .row = row, .event = (uint32_t)event, .cost = cost });
}

static uint32_t frame_of(struct profile_builder *builder, struct row *row)
{
	struct profile *profile = builder->profile;
	if (row->frame != NO_FRAME)
		return row->frame;
	struct profile_frame *frame = vector_add(&profile->frames);
	frame->binary = row->key.binary == NO_BINARY ? NULL : profile->binaries.items[row->key.binary].path;
	frame->raw_name = arena_text(&profile->arena, row->key.name);
	frame->name = frame->raw_name ? demangle(&profile->arena, frame->raw_name) : NULL;
	return row->frame = (uint32_t)profile->frames.count - 1;
}

/* For now, its `site.symbol` is the row. */
static uint32_t frame_at_site(struct profile_builder *builder, uint32_t row, struct elf_address site)
{
	struct profile *profile = builder->profile;
	int is_new;
	struct row_key key = { .address = builder->rows.items[row].key.name ? site.value : 0, .binary = row };
	khint_t slot = kh_put(row, builder->site_frames, key, &is_new);
	if (is_new) {
		bool is_first = builder->rows.items[row].frame == NO_FRAME;
		uint32_t first = frame_of(builder, &builder->rows.items[row]);
		struct profile_frame frame = profile->frames.items[first];
		frame.site = (struct profile_place){ .symbol = row, .address = site.value };
		*(is_first ? &profile->frames.items[first] : vector_add(&profile->frames)) = frame;
		kh_val(builder->site_frames, slot) = (uint32_t)profile->frames.count - 1;
		profile->has_call_sites = true;
		costs_of(builder, row);
	}
	return kh_val(builder->site_frames, slot);
}

static uint32_t call_of_frame(struct profile_builder *builder, uint32_t caller, uint32_t frame)
{
	struct profile *profile = builder->profile;
	int is_new;
	khint_t slot = kh_put(call, builder->call_numbers, (uint64_t)caller << 32 | frame, &is_new);
	if (is_new) {
		kh_val(builder->call_numbers, slot) = (uint32_t)profile->calls.count;
		vector_push(
			&profile->calls,
			(struct profile_call){ .caller = caller, .frame = frame, .costs = profile_new_costs(profile) });
	}
	return kh_val(builder->call_numbers, slot);
}

uint32_t profile_builder_call(struct profile_builder *builder, uint32_t caller, uint32_t row)
{
	return call_of_frame(builder, caller, frame_of(builder, &builder->rows.items[row]));
}

uint32_t profile_builder_call_at(struct profile_builder *builder, uint32_t caller, uint32_t row,
				 struct elf_address site)
{
	return builder->options->call_sites ? call_of_frame(builder, caller, frame_at_site(builder, row, site))
					    : profile_builder_call(builder, caller, row);
}

void profile_builder_add_call_cost(struct profile_builder *builder, uint32_t call, size_t event, struct cost cost)
{
	cost_add(&builder->profile->calls.items[call].costs[event], cost);
}

void profile_builder_add_branch(struct profile_builder *builder, struct profile_branch branch)
{
	costs_of(builder, branch.from.symbol);
	costs_of(builder, branch.to.symbol);
	vector_push(&builder->profile->branches, branch);
}

static void add_symbols_and_unresolved(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	vector_for_each(row, &builder->rows) {
		const struct row_key *key = &row->key;
		if (!row->costs)
			continue;
		for (size_t event = 0; event < profile->events.count; event++) {
			cost_add(&profile->events.items[event].total, row->costs[event]);
			if (key->binary != NO_BINARY)
				cost_add(&profile->binaries.items[key->binary].costs[event], row->costs[event]);
		}
		if (key->name)
			vector_push(&profile->symbols, (struct profile_symbol){ .binary = key->binary,
										.name = key->name,
										.raw_name = key->name,
										.address = key->address,
										.size = row->size,
										.costs = row->costs });
		else
			vector_push(&profile->unresolved,
				    (struct profile_unresolved){ .binary = key->binary,
								 .reason = (enum unresolved_reason)key->address,
								 .costs = row->costs });
	}
}

static struct row *row_of_symbol(const struct profile_builder *builder, const struct profile_symbol *symbol)
{
	struct row_key key = { .name = symbol->raw_name, .address = symbol->address, .binary = symbol->binary };
	khint_t slot = kh_get(row, builder->row_numbers, key);
	assert(slot != kh_end(builder->row_numbers));
	return &builder->rows.items[kh_val(builder->row_numbers, slot)];
}

static struct symbol symbol_of_row(const struct row *row)
{
	return (struct symbol){ .name = row->key.name, .address = { row->key.address }, .size = row->size };
}

static struct symbol symbol_of(const struct profile_symbol *symbol)
{
	return (struct symbol){ .name = symbol->raw_name, .address = { symbol->address }, .size = symbol->size };
}

/* As far as the options ask for its code, references and fingerprint. `module` may be NULL. */
static void add_code(const struct module *module, const struct resolve_options *options, struct profile *profile,
		     struct profile_symbol *symbol)
{
	if (!module || !(options->code || options->checksums))
		return;
	struct symbol function = symbol_of(symbol);
	AUTO_BUFFER packed = { 0 };
	module_read_code(module, &function,
			 (struct code_wanted){ .packed = options->code ? &packed : NULL,
					       .with_references = options->code && options->references,
					       .fingerprint = options->checksums ? &symbol->fingerprint : NULL });
	if (packed.size)
		symbol->code = (struct bytes){ arena_copy(&profile->arena, packed.data, packed.size), packed.size };
}

static const struct module *module_at(const struct symbol_modules *modules, size_t index)
{
	return index < modules->count ? modules->items[index] : NULL;
}

void resolve_add_code(const struct symbol_modules *modules, struct profile *profile, size_t symbol)
{
	add_code(module_at(modules, symbol), &(struct resolve_options){ .code = true, .references = true }, profile,
		 &profile->symbols.items[symbol]);
}

void resolve_add_fingerprint(const struct symbol_modules *modules, struct profile *profile, size_t symbol)
{
	add_code(module_at(modules, symbol), &(struct resolve_options){ .checksums = true }, profile,
		 &profile->symbols.items[symbol]);
}

static void complete_symbol(struct profile_builder *builder, struct profile_symbol *symbol)
{
	struct profile *profile = builder->profile;
	struct row *row = row_of_symbol(builder, symbol);
	row->symbol = (uint32_t)(symbol - profile->symbols.items);
	struct symbol function = symbol_of_row(row);
	symbol_names_set(row->module, &function, &profile->arena, symbol);
	if (builder->options->modules)
		vector_push(builder->options->modules, row->module);
	add_code(row->module, builder->options, profile, symbol);
}

/* A profile with hits is compared with others, which may list a twin that this one does not. */
static void tell_twins(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	AUTO_FREE bool *is_listed_twin = builder->options->hits ? NULL : symbol_names_find_twins(profile);
	vector_for_each(symbol, &profile->symbols) {
		if (is_listed_twin && !is_listed_twin[symbol - profile->symbols.items])
			continue;
		const struct row *row = row_of_symbol(builder, symbol);
		struct symbol function = symbol_of_row(row);
		if (row->module)
			symbol_names_tell_twins(row->module, &function, &profile->arena, symbol);
	}
}

/* Only a profile with hits is compared with others, which needs its frames told from their namesakes. */
static void add_frame_files(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	vector_for_each(row, &builder->rows) {
		if (row->frame == NO_FRAME || !row->key.name || !row->module)
			continue;
		struct symbol function = symbol_of_row(row);
		struct profile_symbol named = { 0 };
		symbol_names_set_origin(row->module, &function, &profile->arena, &named);
		symbol_names_tell_twins(row->module, &function, &profile->arena, &named);
		profile->frames.items[row->frame].source_file = named.source_file;
		profile->frames.items[row->frame].is_global = named.is_global;
	}
}

void resolve_add_checksum(const struct symbol_modules *binary_modules, struct profile *profile, size_t binary,
			  bool by_build_id)
{
	const struct module *module = module_at(binary_modules, binary);
	if (module)
		profile->binaries.items[binary].checksum = module_checksum(module, by_build_id);
}

static void add_checksums(struct profile_builder *builder)
{
	AUTO_VECTOR struct symbol_modules own = { 0 };
	struct symbol_modules *modules = builder->options->binary_modules ?: &own;
	while (modules->count < builder->profile->binaries.count)
		vector_add(modules);
	vector_for_each(row, &builder->rows)
		if (row->module && row->costs && row->key.binary < modules->count)
			vector_items(modules)[row->key.binary] = row->module;
	for (size_t binary = 0; binary < own.count; binary++)
		resolve_add_checksum(&own, builder->profile, binary, false);
}

static uint64_t address_of(const void *hit)
{
	return ((const struct unsorted_hit *)hit)->address.value;
}

static uint64_t row_of(const void *hit)
{
	return ((const struct unsorted_hit *)hit)->row;
}

static void add_hits(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	size_t kept = 0;
	vector_for_each(hit, &builder->hits)
		if (builder->rows.items[hit->row].symbol != NO_SYMBOL)
			builder->hits.items[kept++] = *hit;
	builder->hits.count = kept;
	vector_sort_by(&builder->hits, address_of);
	vector_sort_by(&builder->hits, row_of);

	struct profile_hit *next = arena_alloc(&profile->arena, kept, sizeof *next);
	vector_for_each(hit, &builder->hits) {
		struct profile_symbol *symbol = &profile->symbols.items[builder->rows.items[hit->row].symbol];
		if (!symbol->hit_count)
			symbol->hits = next;
		if (!symbol->hit_count || next[-1].address != hit->address.value) {
			*next++ = (struct profile_hit){ .address = hit->address.value,
							.costs = profile_new_costs(profile) };
			symbol->hit_count++;
		}
		cost_add(&next[-1].costs[hit->event], hit->cost);
	}
}

static void apply_threshold(struct profile_builder *builder)
{
	add_symbols_and_unresolved(builder);
	profile_apply_threshold(builder->profile, builder->profile->branches.count ? 0 : builder->options->threshold);
}

struct profile *profile_builder_finish(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	apply_threshold(builder);
	vector_for_each(symbol, &profile->symbols)
		complete_symbol(builder, symbol);
	tell_twins(builder);
	if (builder->options->hits)
		add_frame_files(builder);
	if (builder->options->checksums)
		add_checksums(builder);
	add_hits(builder);
	for (size_t i = 0; profile->has_call_sites && i < profile->frames.count; i++)
		profile->frames.items[i].site.symbol = builder->rows.items[profile->frames.items[i].site.symbol].symbol;
	vector_for_each(branch, &profile->branches) {
		branch->from.symbol = builder->rows.items[branch->from.symbol].symbol;
		branch->to.symbol = builder->rows.items[branch->to.symbol].symbol;
	}
	return TAKE(builder->profile);
}

bool profile_builder_find_files(struct profile_builder *builder)
{
	apply_threshold(builder);
	vector_for_each(symbol, &builder->profile->symbols) {
		const struct row *row = row_of_symbol(builder, symbol);
		struct symbol function = symbol_of_row(row);
		if (row->module && builder->options->code)
			module_find_code_files(row->module, &function);
	}
	return profile_has_cost(builder->profile);
}

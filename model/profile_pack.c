/* Hits and stacks are stored, so each starts with a version. An index that may be "none" is packed one higher. */
#include "model/profile_pack.h"

#include "base/packing.h"

enum { HITS_VERSION = 1, STACKS_VERSION = 1 };

static void pack_cost(struct cost cost, struct buffer *out)
{
	buffer_add_varint(out, cost.samples);
	buffer_add_varint(out, cost.period);
}

static void pack_costs(const struct profile *profile, const struct cost *costs, struct buffer *out)
{
	for (size_t event = 0; event < profile->events.count; event++)
		pack_cost(costs[event], out);
}

static struct cost unpack_cost(struct unpacker *in)
{
	uint64_t samples = unpack_number(in);
	return (struct cost){ .samples = samples, .period = unpack_number(in) };
}

static struct cost *unpack_costs(struct unpacker *in, struct profile *profile)
{
	struct cost *costs = profile_new_costs(profile);
	for (size_t event = 0; event < profile->events.count; event++)
		costs[event] = unpack_cost(in);
	return costs;
}

/* The count of rows that have costs. */
static size_t unpack_row_count(struct unpacker *in, const struct profile *profile)
{
	return unpack_count(in, 1 + 2 * profile->events.count);
}

/* The raw name is left out where it is the same. */
static void pack_names(const char *name, const char *raw_name, struct buffer *out)
{
	pack_text(out, name);
	pack_text(out, name && strcmp(name, raw_name) != 0 ? raw_name : NULL);
}

static const char *unpack_own_text(struct unpacker *in, struct profile *profile)
{
	return arena_text(&profile->arena, unpack_optional_text(in));
}

/*
 * A symbol's hits nearly always add up to its own cost. So the symbol's cost minus that of all its hits, which is
 * usually zero, is packed in place of the last hit's cost. Unpacking does the same subtraction to recover it.
 */
static struct cost left_of_symbol(const struct profile_symbol *symbol, size_t event)
{
	struct cost left = symbol->costs[event];
	for (size_t i = 0; i < symbol->hit_count; i++) {
		left.samples -= symbol->hits[i].costs[event].samples;
		left.period -= symbol->hits[i].costs[event].period;
	}
	return left;
}

void profile_pack_hits(const struct profile *profile, struct buffer *out)
{
	buffer_add_varint(out, HITS_VERSION);
	vector_for_each(symbol, &profile->symbols) {
		uint64_t previous = symbol->address;
		buffer_add_varint(out, symbol->address);
		buffer_add_varint(out, symbol->size);
		buffer_add_varint(out, symbol->hit_count);
		for (size_t i = 0; i < symbol->hit_count; previous = symbol->hits[i++].address) {
			buffer_add_varint(out, symbol->hits[i].address - previous);
			for (size_t event = 0; event < profile->events.count; event++)
				pack_cost(i + 1 < symbol->hit_count ? symbol->hits[i].costs[event]
								    : left_of_symbol(symbol, event),
					  out);
		}
	}
}

/* Version 0 has every hit's cost as it is. */
static void unpack_hits(struct unpacker *in, struct profile *profile)
{
	uint64_t version = unpack_index(in, HITS_VERSION + 1);
	vector_for_each(symbol, &profile->symbols) {
		uint64_t address = symbol->address = unpack_number(in);
		symbol->size = unpack_number(in);
		symbol->hit_count = unpack_row_count(in, profile);
		symbol->hits = arena_alloc(&profile->arena, symbol->hit_count, sizeof *symbol->hits);
		for (size_t i = 0; i < symbol->hit_count; i++) {
			symbol->hits[i].address = address += unpack_number(in);
			symbol->hits[i].costs = unpack_costs(in, profile);
		}
		for (size_t event = 0; version > 0 && symbol->hit_count && event < profile->events.count; event++)
			symbol->hits[symbol->hit_count - 1].costs[event] = left_of_symbol(symbol, event);
	}
}

struct error *profile_unpack_hits(struct bytes packed, struct profile *profile)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	unpack_hits(&in, profile);
	return unpack_finish(&in, "a profile's list of instructions");
}

void profile_pack_stacks(const struct profile *profile, struct buffer *out)
{
	buffer_add_varint(out, STACKS_VERSION);
	buffer_add_varint(out, profile->frames.count);
	vector_for_each(frame, &profile->frames) {
		pack_text(out, frame->binary);
		pack_names(frame->name, frame->raw_name, out);
		pack_text(out, frame->source_file);
		buffer_add_varint(out, frame->is_global);
	}
	buffer_add_varint(out, profile->calls.count);
	vector_for_each(call, &profile->calls) {
		/* As a distance back, which is mostly small. */
		buffer_add_varint(out,
				  call->caller == NO_CALLER ? 0 : (size_t)(call - profile->calls.items) - call->caller);
		buffer_add_varint(out, call->frame);
		pack_costs(profile, call->costs, out);
	}
}

/* Version 0 does not tell namesakes apart. */
static void unpack_stacks(struct unpacker *in, struct profile *profile)
{
	uint64_t version = unpack_index(in, STACKS_VERSION + 1);
	for (size_t left = unpack_count(in, 3); left; left--) {
		struct profile_frame *frame = vector_add(&profile->frames);
		frame->binary = unpack_own_text(in, profile);
		frame->name = unpack_own_text(in, profile);
		frame->raw_name = unpack_own_text(in, profile) ?: frame->name;
		if (version > 0) {
			frame->source_file = unpack_own_text(in, profile);
			frame->is_global = unpack_index(in, 2);
		}
	}
	size_t count = unpack_row_count(in, profile);
	/* Of deep stacks' nodes, nearly all have no samples of their own. Those share their costs. */
	struct cost *nothing = profile_new_costs(profile), *next = profile_new_costs(profile);
	vector_reserve(&profile->calls, count);
	for (size_t i = 0; i < count; i++) {
		struct profile_call *call = vector_add(&profile->calls);
		uint64_t distance = unpack_index(in, i + 1);
		call->caller = distance ? (uint32_t)(i - distance) : NO_CALLER;
		call->frame = (uint32_t)unpack_index(in, profile->frames.count);
		bool is_sampled = false;
		for (size_t event = 0; event < profile->events.count; event++) {
			next[event] = unpack_cost(in);
			is_sampled |= !cost_is_zero(next[event]);
		}
		call->costs = is_sampled ? next : nothing;
		next = is_sampled ? profile_new_costs(profile) : next;
	}
}

struct error *profile_unpack_stacks(struct bytes packed, struct profile *profile)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	unpack_stacks(&in, profile);
	if (in.error)
		profile->frames.count = profile->calls.count = 0;
	return unpack_finish(&in, "a profile's call tree");
}

static void pack_header(const struct profile *profile, struct buffer *out)
{
	pack_text(out, profile->file);
	buffer_add_varint(out, profile->origin);
	pack_double(out, profile->threshold);
	buffer_add_varint(out, profile->incomplete);
	buffer_add_varint(out, profile->lost);
	pack_texts(out, profile->notes);
	buffer_add_varint(out, profile->events.count);
	vector_for_each(event, &profile->events) {
		pack_text(out, event->name);
		buffer_add_varint(out, event->total.samples);
		buffer_add_varint(out, event->total.period);
		buffer_add_varint(out, event->below_threshold.samples);
		buffer_add_varint(out, event->below_threshold.period);
		pack_double(out, event->missed);
	}
}

static void unpack_header(struct unpacker *in, struct profile *profile)
{
	profile->file = unpack_own_text(in, profile);
	profile->origin = (enum profile_origin)unpack_index(in, ORIGIN_XRAY + 1);
	profile->threshold = unpack_double(in);
	profile->incomplete = unpack_index(in, 2);
	profile->lost = unpack_number(in);
	for (size_t left = unpack_count(in, 2); left; left--)
		vector_push(&profile->notes, arena_text(&profile->arena, unpack_text(in)));
	for (size_t left = unpack_count(in, 6); left; left--) {
		struct profile_event *event = vector_add(&profile->events);
		event->name = arena_text(&profile->arena, unpack_text(in));
		event->total = unpack_cost(in);
		event->below_threshold = unpack_cost(in);
		event->missed = unpack_double(in);
	}
}

static void pack_symbol_names(const struct profile_symbol *symbol, struct buffer *out)
{
	pack_names(symbol->name, symbol->raw_name, out);
	pack_text(out, symbol->source_file);
	buffer_add_varint(out, symbol->is_global);
	pack_texts(out, (struct strings){ .items = symbol->aliases.items, .count = symbol->aliases.count });
}

static void unpack_symbol_names(struct unpacker *in, struct profile *profile, struct profile_symbol *symbol)
{
	symbol->name = arena_text(&profile->arena, unpack_text(in));
	symbol->raw_name = unpack_own_text(in, profile) ?: symbol->name;
	symbol->source_file = unpack_own_text(in, profile);
	symbol->is_global = unpack_index(in, 2);
	size_t count = unpack_count(in, 2);
	if (count)
		arena_list_init(&symbol->aliases, &profile->arena, count);
	while (symbol->aliases.count < count)
		*arena_list_add(&symbol->aliases) = arena_text(&profile->arena, unpack_text(in));
}

void profile_pack(const struct profile *profile, struct buffer *out)
{
	pack_header(profile, out);
	buffer_add_varint(out, profile->binaries.count);
	vector_for_each(binary, &profile->binaries) {
		pack_text(out, binary->path);
		pack_text(out, binary->build_id);
		buffer_add_varint(out, binary->checksum);
		pack_costs(profile, binary->costs, out);
	}
	buffer_add_varint(out, profile->symbols.count);
	vector_for_each(symbol, &profile->symbols) {
		buffer_add_varint(out, symbol->binary);
		pack_symbol_names(symbol, out);
		pack_costs(profile, symbol->costs, out);
		buffer_add_varint(out, fingerprint_join(symbol->fingerprint));
		pack_bytes(out, symbol->code);
	}
	buffer_add_varint(out, profile->unresolved.count);
	vector_for_each(row, &profile->unresolved) {
		buffer_add_varint(out, (uint32_t)(row->binary + 1));
		buffer_add_varint(out, row->reason);
		pack_costs(profile, row->costs, out);
	}
	profile_pack_hits(profile, out);
	profile_pack_stacks(profile, out);
}

static void unpack_rows(struct unpacker *in, struct profile *profile)
{
	for (size_t left = unpack_row_count(in, profile); left; left--) {
		struct profile_binary *binary = vector_add(&profile->binaries);
		binary->path = arena_text(&profile->arena, unpack_text(in));
		binary->build_id = unpack_own_text(in, profile);
		binary->checksum = (uint32_t)unpack_number(in);
		binary->costs = unpack_costs(in, profile);
	}
	for (size_t left = unpack_row_count(in, profile); left; left--) {
		struct profile_symbol *symbol = vector_add(&profile->symbols);
		symbol->binary = (uint32_t)unpack_index(in, profile->binaries.count);
		unpack_symbol_names(in, profile, symbol);
		symbol->costs = unpack_costs(in, profile);
		symbol->fingerprint = fingerprint_split(unpack_number(in));
		symbol->code = unpack_bytes(in);
		if (symbol->code.size)
			symbol->code.data = arena_copy(&profile->arena, symbol->code.data, symbol->code.size);
	}
	for (size_t left = unpack_row_count(in, profile); left; left--) {
		struct profile_unresolved *row = vector_add(&profile->unresolved);
		row->binary = (uint32_t)unpack_index(in, profile->binaries.count + 1) - 1;
		row->reason = (enum unresolved_reason)unpack_index(in, UNRESOLVED_REASON_COUNT);
		row->costs = unpack_costs(in, profile);
	}
}

struct error *profile_unpack(struct bytes packed, struct profile **out)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	SCOPED(profile) profile = profile_new(NULL, ORIGIN_PERF);
	unpack_header(&in, profile);
	unpack_rows(&in, profile);
	unpack_hits(&in, profile);
	unpack_stacks(&in, profile);
	TRY(unpack_finish(&in, "a packed profile"));
	*out = TAKE(profile);
	return NULL;
}

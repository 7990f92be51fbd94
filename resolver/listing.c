#include "resolver/listing.h"

#include <assert.h>
#include <endian.h>

#include "base/text.h"
#include "resolver/demangle.h"
#include "resolver/shape.h"

/* LLVM takes a microsecond for an instruction, and its row in JSON some 200 bytes. */
enum { MOST_INSTRUCTIONS = 100000, MOST_TEXT = 16 << 20 };
/* How many bytes before a span decoding starts, to find where its instructions begin. */
enum { SHORT_RUN_UP = 96, LONG_RUN_UP = 256 };

/* An instruction's size is a multiple of this. */
static size_t unit_of(enum code_mode mode)
{
	return mode == CODE_X86_64 || mode == CODE_I386 ? 1 : mode == CODE_THUMB || mode == CODE_RISCV64 ? 2 : 4;
}

static size_t longest_instruction(enum code_mode mode)
{
	return unit_of(mode) == 1 ? 15 : 4;
}

/* Bytes in one instruction set. */
struct range {
	size_t start, end;
	enum code_mode mode;
};

static struct range range_at(const struct code *code, size_t offset)
{
	size_t low = 0;
	for (size_t high = code->ranges.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (code->ranges.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	struct code_range found = low ? code->ranges.items[low - 1] : (struct code_range){ .mode = CODE_DATA };
	return (struct range){ .start = (size_t)found.offset,
			       .end = low < code->ranges.count ? (size_t)code->ranges.items[low].offset
							       : code->bytes.size,
			       .mode = found.mode };
}

/* What lies at one offset. */
struct reading {
	size_t size;
	bool is_data;
	struct decoded decoded;
};

static void read_at(struct listing *listing, struct range range, size_t offset, struct reading *out)
{
	struct bytes rest = { listing->code.bytes.data + offset, range.end - offset };
	uint64_t address = listing->symbol->address + offset;
	listing->decoded++;
	out->size = range.mode == CODE_DATA
			    ? 0
			    : disassemble(listing->disassemblers[range.mode], rest, address, &out->decoded);
	out->is_data = !out->size;
	size_t unit = unit_of(range.mode);
	if (out->is_data)
		out->size = rest.size >= unit && address % unit == 0 ? unit : rest.size >= 2 && unit > 1 ? 2 : 1;
}

static const char *shape_of(struct listing *listing, const char *text, bool all_numbers_move)
{
	listing->shape.size = 0;
	shape_write(&listing->code, text, all_numbers_move, &listing->pages, &listing->shape);
	return arena_text(&listing->arena, buffer_text(&listing->shape));
}

static int compare_target(const void *offset, const void *target)
{
	return COMPARE(*(const int64_t *)offset, ((const struct code_target *)target)->offset);
}

static void describe(struct listing *listing, struct instruction *instruction, const struct decoded *decoded)
{
	struct arena *arena = &listing->arena;
	const struct code *code = &listing->code;
	int64_t offset = (int64_t)(decoded->target - listing->symbol->address);
	const struct code_target *callee =
		decoded->has_target && code->targets.count
			? bsearch(&offset, code->targets.items, code->targets.count, sizeof *callee, compare_target)
			: NULL;
	instruction->has_target = decoded->has_target;
	instruction->target = decoded->target;
	instruction->text = arena_text(arena, decoded->text);
	instruction->shape = shape_of(listing, decoded->text, decoded->has_target);
	if (callee) {
		const char *name = demangle(arena, callee->raw_name);
		instruction->text = arena_printf(arena, "%s <%s>", instruction->text, name);
		instruction->shape = arena_printf(arena, "%s <%s>", instruction->shape, name);
	}
}

static void describe_data(struct listing *listing, struct instruction *instruction, struct bytes data)
{
	uint32_t value = 0;
	memcpy(&value, data.data, data.size);
	value = le32toh(value);
	const char *directive = data.size == 4 ? ".word" : data.size == 2 ? ".short" : ".byte";
	instruction->is_data = true;
	instruction->text = arena_printf(&listing->arena, "%-7s 0x%0*" PRIx32, directive, (int)data.size * 2, value);
	instruction->shape = shape_literal_moves(&listing->code, value, data.size) ? directive : instruction->text;
}

/* Returns its size. */
static size_t decode_at(struct listing *listing, size_t offset, struct instruction *instruction)
{
	struct reading reading;
	read_at(listing, range_at(&listing->code, offset), offset, &reading);
	if (reading.is_data)
		describe_data(listing, instruction, (struct bytes){ listing->code.bytes.data + offset, reading.size });
	else
		describe(listing, instruction, &reading.decoded);
	return reading.size;
}

uint64_t listing_address_at(const struct listing *listing, size_t position)
{
	if (listing->source == LISTING_HITS)
		return listing->symbol->hits[position].address;
	return listing->symbol->address +
	       (listing->source == LISTING_TEXTS ? listing->code.texts.items[position].offset : position);
}

static void add_next(struct listing *listing)
{
	struct instruction *instruction = vector_add(&listing->instructions);
	*instruction =
		(struct instruction){ .address = listing_address_at(listing, listing->next), .text = "", .shape = "" };
	if (listing->source == LISTING_TEXTS) {
		/* Nothing tells which numbers of another tool's text are addresses, so none of them counts. */
		instruction->text = listing->code.texts.items[listing->next].text;
		instruction->shape = shape_of(listing, instruction->text, true);
	}
	listing->next += listing->source == LISTING_BYTES ? decode_at(listing, listing->next, instruction) : 1;
	listing->text_size += strlen(instruction->text);
}

bool listing_add_all(struct listing *listing)
{
	while (listing->next < listing->length) {
		if (listing->instructions.count == MOST_INSTRUCTIONS || listing->text_size > MOST_TEXT) {
			listing_clear(listing);
			return false;
		}
		add_next(listing);
	}
	return true;
}

/* The offsets at which an instruction may start: `first` plus the number of each bit that is set. */
struct candidates {
	size_t first;
	uint64_t bits;
};

/*
 * An instruction starts at one of any so many offsets as the longest has bytes. Decoding from all of them soon meets
 * in one offset, at which decoding from the function's start would arrive too. Stops there, or else at `end`.
 */
static struct candidates converge(struct listing *listing, struct range range, size_t start, size_t end)
{
	size_t unit = unit_of(range.mode);
	struct candidates candidates = { .first = start - (start - range.start) % unit, .bits = 1 };
	for (size_t at = unit; candidates.first > range.start && at < longest_instruction(range.mode); at += unit)
		candidates.bits |= 1ULL << at;
	while (candidates.bits != 1 && candidates.first < end) {
		struct reading reading;
		read_at(listing, range, candidates.first, &reading);
		candidates.bits = (candidates.bits & ~1ULL) | 1ULL << MIN(reading.size, 63);
		int lowest = __builtin_ctzll(candidates.bits);
		candidates.first += (size_t)lowest;
		candidates.bits >>= lowest;
	}
	return candidates;
}

/* The first sampled offset from `offset` on, or SIZE_MAX. */
static size_t sampled_from(const struct listing *listing, size_t offset)
{
	const struct profile_symbol *symbol = listing->symbol;
	size_t low = 0;
	for (size_t high = symbol->hit_count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (symbol->hits[middle].address < symbol->address + offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < symbol->hit_count ? (size_t)(symbol->hits[low].address - symbol->address) : SIZE_MAX;
}

/* Some code, such as a run of zeros, reads well from several offsets. A sample shows which of them was executed. */
static size_t choose_by_sample(struct listing *listing, struct range range, struct candidates candidates)
{
	size_t sampled = sampled_from(listing, candidates.first);
	if (sampled >= MIN(range.end, candidates.first + SHORT_RUN_UP))
		return candidates.first;
	for (uint64_t bits = candidates.bits; bits; bits &= bits - 1) {
		size_t start = candidates.first + (size_t)__builtin_ctzll(bits), at = start;
		for (struct reading reading; at < sampled; at += reading.size)
			read_at(listing, range, at, &reading);
		if (at == sampled)
			return start;
	}
	return candidates.first;
}

/* An offset near `offset`, mostly before it, at which an instruction starts. */
static size_t find_run_up(struct listing *listing, size_t offset)
{
	struct range range = range_at(&listing->code, offset);
	struct candidates candidates =
		converge(listing, range, offset - MIN(SHORT_RUN_UP, offset - range.start), offset);
	if (candidates.bits != 1)
		candidates = converge(listing, range, offset - MIN(LONG_RUN_UP, offset - range.start), offset);
	size_t start = candidates.bits == 1 ? candidates.first : choose_by_sample(listing, range, candidates);
	disassembler_reset(listing->disassemblers[range.mode]);
	listing->pages = range.mode == CODE_AARCH64 ? shape_pages_before(&listing->code, start) : 0;
	return start;
}

/* Moves on to the first instruction that starts at or behind `position`. */
static void skip_to(struct listing *listing, size_t position)
{
	if (listing->source != LISTING_BYTES || position == listing->length) {
		listing->next = position;
		return;
	}
	if (position - listing->next > SHORT_RUN_UP) {
		size_t start = find_run_up(listing, position);
		listing->next = MAX(listing->next, start);
	}
	/* The instructions before bear on the next: Thumb's IT makes them conditional, and adrp sets a page. */
	while (listing->next < position)
		listing->next +=
			decode_at(listing, listing->next,
				  &(struct instruction){ .address = listing_address_at(listing, listing->next) });
}

void listing_add_span(struct listing *listing, struct span span)
{
	assert(span.start <= span.end && span.end <= listing->length);
	if (span.start > listing->next) {
		uint64_t address = listing_address_at(listing, listing->next);
		skip_to(listing, span.start);
		assert(listing->source == LISTING_BYTES || listing->next < listing->length);
		uint64_t size = MAX(listing_address_at(listing, listing->next) - address, 1);
		const char *text = arena_printf(&listing->arena, "... %" PRIu64 " byte%s left out", size, plural(size));
		vector_push(&listing->instructions, { .address = address, .text = text, .shape = "", .omitted = size });
	}
	while (listing->next < span.end)
		add_next(listing);
}

void listing_drop_instructions(struct listing *listing)
{
	arena_clear(&listing->arena);
	listing->instructions.count = listing->text_size = 0;
}

void listing_clear(struct listing *listing)
{
	listing_drop_instructions(listing);
	for (enum code_mode mode = 0; mode < CODE_MODE_COUNT; mode++)
		disassembler_reset(listing->disassemblers[mode]);
	listing->next = listing->pages = listing->decoded = 0;
}

void listing_finish(struct listing *listing)
{
	const struct code *code = &listing->code;
	const struct profile_symbol *symbol = listing->symbol;
	size_t events = listing->profile->events.count, hit = 0, line = 0;
	vector_for_each(instruction, &listing->instructions) {
		bool is_last = instruction + 1 == listing->instructions.items + listing->instructions.count;
		instruction->costs = arena_alloc(&listing->arena, events, sizeof(struct cost));
		for (; hit < symbol->hit_count && (is_last || symbol->hits[hit].address < instruction[1].address);
		     hit++)
			for (size_t event = 0; event < events; event++)
				cost_add(&instruction->costs[event], symbol->hits[hit].costs[event]);
		while (line < code->lines.count &&
		       code->lines.items[line].offset <= instruction->address - symbol->address)
			line++;
		if (line && !instruction->omitted) {
			instruction->file = code->lines.items[line - 1].file;
			instruction->line = code->lines.items[line - 1].line;
		}
	}
}

/* False if an instruction set has none. */
static bool open_disassemblers(struct listing *listing)
{
	vector_for_each(range, &listing->code.ranges) {
		struct disassembler **disassembler = &listing->disassemblers[range->mode];
		if (range->mode == CODE_DATA || *disassembler)
			continue;
		*disassembler = disassembler_new(range->mode);
		if (!*disassembler)
			return false;
	}
	return true;
}

struct error *listing_open(const struct profile *profile, const struct profile_symbol *symbol, struct listing **out)
{
	SCOPED(listing) listing = NEW(struct listing);
	*listing = (struct listing){
		.profile = profile, .symbol = symbol, .source = LISTING_HITS, .length = symbol->hit_count
	};
	const struct code *code = &listing->code;
	if (symbol->code.size)
		TRY(error_wrap(code_unpack(symbol->code, &listing->code), "the code of %s", symbol->name));
	if (code->texts.count) {
		listing->source = LISTING_TEXTS;
		listing->length = code->texts.count;
	} else if (!code->bytes.size || !code->ranges.count) {
		listing->note = "The function's code was not at hand, so only sampled addresses are shown.";
	} else if (!open_disassemblers(listing)) {
		listing->note =
			"Disassembly needs LLVM's library: install libllvm14 or later, or name it in PERFLEDGER_LLVM.";
	} else {
		listing->source = LISTING_BYTES;
		listing->length = code->bytes.size;
	}
	*out = TAKE(listing);
	return NULL;
}

void listing_free(struct listing *listing)
{
	if (!listing)
		return;
	for (enum code_mode mode = 0; mode < CODE_MODE_COUNT; mode++)
		disassembler_free(listing->disassemblers[mode]);
	code_clear(&listing->code);
	buffer_clear(&listing->shape);
	vector_clear(&listing->instructions);
	arena_clear(&listing->arena);
	free(listing);
}

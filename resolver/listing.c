#include "resolver/listing.h"

#include <ctype.h>
#include <endian.h>

#include "base/cursor.h"
#include "base/text.h"
#include "resolver/demangle.h"
#include "resolver/disassembler.h"

/* In position-independent code, a literal nearer to zero than this is taken for a distance to data. */
enum { FARTHEST_DATA = 1 << 26 };

struct lister {
	struct listing *listing;
	const struct code *code;
	uint32_t pages; /* The AArch64 registers that adrp has just set, one bit each. */
};

static bool is_fixed_address(const struct code *code, uint64_t value)
{
	return value >= code->fixed_start && value < code->fixed_end;
}

/* Whether the instruction places data by a page and an offset within it, both of which move. */
static bool uses_page(struct lister *lister, const char *text)
{
	const char *operands = strchr(text, ' ') ?: "";
	const char *first = operands + strspn(operands, " "), *base = strstr(text, "[x");
	if (!base && text_after(text, "add "))
		base = strstr(text, " x") ? strstr(first, " x") : NULL;
	bool uses = base && lister->pages >> (strtoul(base + 2, NULL, 10) % 32) & 1;
	if ((*first == 'x' || *first == 'w') && !text_after(text, "st"))
		lister->pages &= ~(1U << strtoul(first + 1, NULL, 10) % 32);
	if (text_after(text, "adrp "))
		lister->pages |= 1U << strtoul(first + 1, NULL, 10) % 32;
	return uses || text_after(text, "adr");
}

static const char *shape_of(struct lister *lister, const char *text, bool all_numbers_move)
{
	AUTO_BUFFER shape = { 0 };
	all_numbers_move |= uses_page(lister, text) || strstr(text, "[pc");
	for (const char *at = text; *at;) {
		const char *digits = at + strspn(at, "#$-");
		if (!isdigit((unsigned char)*digits) || (at > text && isalnum((unsigned char)at[-1]))) {
			buffer_add_byte(&shape, (uint8_t)*at++);
			continue;
		}
		char *end;
		uint64_t value = strtoull(digits, &end, 0);
		if (!all_numbers_move && !text_after(end, "(%rip)") && !is_fixed_address(lister->code, value))
			buffer_add(&shape, at, (size_t)(end - at));
		at = end;
	}
	return arena_text(&lister->listing->arena, buffer_text(&shape));
}

static int compare_target(const void *offset, const void *target)
{
	return COMPARE(*(const int64_t *)offset, ((const struct code_target *)target)->offset);
}

static void describe(struct lister *lister, struct instruction *instruction, const struct decoded *decoded)
{
	struct arena *arena = &lister->listing->arena;
	const struct code *code = lister->code;
	int64_t offset = (int64_t)(decoded->target - lister->listing->symbol->address);
	const struct code_target *callee =
		decoded->has_target && code->targets.count
			? bsearch(&offset, code->targets.items, code->targets.count, sizeof *callee, compare_target)
			: NULL;
	instruction->has_target = decoded->has_target;
	instruction->target = decoded->target;
	instruction->text = arena_text(arena, decoded->text);
	instruction->shape = shape_of(lister, decoded->text, decoded->has_target);
	if (callee) {
		const char *name = demangle(arena, callee->raw_name);
		instruction->text = arena_printf(arena, "%s <%s>", instruction->text, name);
		instruction->shape = arena_printf(arena, "%s <%s>", instruction->shape, name);
	}
}

static size_t describe_data(struct lister *lister, struct instruction *instruction, struct bytes rest, size_t unit)
{
	struct arena *arena = &lister->listing->arena;
	size_t size = rest.size >= unit && instruction->address % unit == 0 ? unit : rest.size >= 2 && unit > 1 ? 2 : 1;
	uint32_t value = 0;
	memcpy(&value, rest.data, size);
	value = le32toh(value);
	const char *directive = size == 4 ? ".word" : size == 2 ? ".short" : ".byte";
	bool moves = lister->code->fixed_end ? is_fixed_address(lister->code, value)
					     : size == 4 && llabs((int32_t)value) < FARTHEST_DATA;
	instruction->is_data = true;
	instruction->text = arena_printf(arena, "%-7s 0x%0*" PRIx32, directive, (int)size * 2, value);
	instruction->shape = moves ? directive : instruction->text;
	return size;
}

/* False if there is no disassembler. */
static bool add_range(struct lister *lister, enum code_mode mode, size_t start, size_t end)
{
	SCOPED(disassembler) disassembler = mode == CODE_DATA ? NULL : disassembler_new(mode);
	if (!disassembler && mode != CODE_DATA)
		return false;
	size_t unit = mode == CODE_X86_64 || mode == CODE_I386 ? 1 : mode == CODE_THUMB || mode == CODE_RISCV64 ? 2 : 4;
	for (size_t at = start; at < end;) {
		struct instruction *instruction = vector_add(&lister->listing->instructions);
		struct bytes rest = { lister->code->bytes.data + at, end - at };
		struct decoded decoded;
		instruction->address = lister->listing->symbol->address + at;
		size_t size = disassembler ? disassemble(disassembler, rest, instruction->address, &decoded) : 0;
		if (size)
			describe(lister, instruction, &decoded);
		else
			size = describe_data(lister, instruction, rest, unit);
		instruction->bytes = (struct bytes){ rest.data, size };
		at += size;
	}
	return true;
}

static bool add_disassembly(struct lister *lister)
{
	const struct code *code = lister->code;
	vector_for_each(range, &code->ranges) {
		uint64_t end = range + 1 < code->ranges.items + code->ranges.count ? range[1].offset : code->bytes.size;
		if (!add_range(lister, range->mode, (size_t)range->offset, (size_t)MIN(end, code->bytes.size)))
			return false;
	}
	return true;
}

/* Nothing tells which numbers of another tool's text are addresses, so none of them counts. */
static void add_texts(struct lister *lister)
{
	struct listing *listing = lister->listing;
	vector_for_each(text, &lister->code->texts)
		vector_push(&listing->instructions, { .address = listing->symbol->address + text->offset,
						      .text = arena_text(&listing->arena, text->text),
						      .shape = shape_of(lister, text->text, true) });
}

static void add_costs_and_lines(struct listing *listing, const struct code *code)
{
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
		if (line) {
			instruction->file = arena_text(&listing->arena, code->lines.items[line - 1].file);
			instruction->line = code->lines.items[line - 1].line;
		}
	}
}

struct error *listing_new(const struct profile *profile, const struct profile_symbol *symbol, struct listing **out)
{
	AUTO_CODE code = { 0 };
	if (symbol->code.size)
		TRY(error_wrap(code_unpack(symbol->code, &code), "the code of %s", symbol->name));
	struct listing *listing = NEW(struct listing);
	*listing = (struct listing){ .profile = profile, .symbol = symbol };
	struct lister lister = { listing, &code };
	add_texts(&lister);
	if (!add_disassembly(&lister)) {
		listing->instructions.count = 0;
		listing->note =
			"Disassembly needs LLVM's library: install libllvm14 or later, or name it in PERFLEDGER_LLVM.";
	}
	if (!listing->instructions.count) {
		listing->note =
			listing->note ?: "The function's code was not at hand, so only sampled addresses are shown.";
		for (size_t i = 0; i < symbol->hit_count; i++)
			vector_push(&listing->instructions,
				    { .address = symbol->hits[i].address, .text = "", .shape = "" });
	}
	add_costs_and_lines(listing, &code);
	*out = listing;
	return NULL;
}

void listing_free(struct listing *listing)
{
	if (!listing)
		return;
	vector_clear(&listing->instructions);
	arena_clear(&listing->arena);
	free(listing);
}

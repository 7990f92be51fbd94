#include "resolver/disasm/listing.h"

#include <endian.h>

#include "base/text.h"
#include "model/demangle.h"
#include "resolver/disasm/normal_form.h"

/* LLVM takes a microsecond for an instruction, and its row in JSON some 200 bytes. */
enum { MOST_INSTRUCTIONS = 100000, MOST_TEXT = 16 << 20 };
/* How many bytes before a span are decoded too, since they affect how it is read. */
enum { CONTEXT_BYTES = 32 };

static const char *normal_form_of(struct listing *listing, const char *text, enum masking masking)
{
	if (listing->only_texts)
		return "";
	listing->normal_form.size = 0;
	normal_form_write(text, masking, &listing->normal_form);
	return arena_text(&listing->arena, buffer_text(&listing->normal_form));
}

static void find_fields(const struct listing *listing, size_t offset, size_t size, struct instruction *instruction)
{
	const struct address_field *fields = listing->fields.items;
	size_t first = count_before(listing->fields.count, i, fields[i].offset < offset);
	size_t end = first;
	while (end < listing->fields.count && fields[end].offset < offset + size)
		end++;
	instruction->fields = end > first ? fields + first : NULL;
	instruction->field_count = end - first;
}

/* In hex. The text would not do, since it may leave out a field that is 0. */
static const char *bytes_without_fields(struct listing *listing, size_t offset, size_t size,
					const struct instruction *instruction)
{
	uint8_t *bytes = arena_copy(&listing->arena, listing->code.bytes.data + offset, size);
	for (size_t i = 0; i < instruction->field_count; i++)
		address_field_clear(&instruction->fields[i], bytes, offset, size);
	char *text = arena_alloc(&listing->arena, 2 * size + 1, 1);
	for (size_t i = 0; i < 2 * size; i++)
		text[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	return text;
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
	instruction->normal_form =
		normal_form_of(listing, decoded->text, decoded->has_target ? MASK_NUMBERS : MASK_ADDRESSES);
	if (callee) {
		const char *name = demangle(arena, callee->raw_name);
		instruction->text = arena_printf(arena, "%s <%s>", instruction->text, name);
		instruction->normal_form = arena_printf(arena, "%s <%s>", instruction->normal_form, name);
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
	instruction->normal_form = instruction->text;
}

/* Returns its size. */
static size_t decode_at(struct listing *listing, size_t offset, struct instruction *instruction)
{
	struct code_item item;
	decoder_read(listing->decoder, offset, &item);
	if (item.is_data)
		describe_data(listing, instruction, (struct bytes){ listing->code.bytes.data + offset, item.size });
	else
		describe(listing, instruction, &item.decoded);
	if (listing->only_texts)
		return item.size;
	find_fields(listing, offset, item.size, instruction);
	/* A jump and the load of a literal are the same in each of their lengths. */
	bool is_by_text = instruction->has_target || strstr(instruction->text, "[pc");
	if (instruction->field_count && !is_by_text)
		instruction->normal_form = bytes_without_fields(listing, offset, item.size, instruction);
	return item.size;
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
	*instruction = (struct instruction){ .address = listing_address_at(listing, listing->next),
					     .text = "",
					     .normal_form = "" };
	if (listing->source == LISTING_TEXTS) {
		instruction->text = listing->code.texts.items[listing->next].text;
		instruction->normal_form = normal_form_of(listing, instruction->text, MASK_NUMBERS);
		instruction->sure_form = normal_form_of(listing, instruction->text, MASK_ADDRESSES);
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

/* Moves on to the first instruction that starts at or behind `position`. */
static void skip_to(struct listing *listing, size_t position)
{
	if (listing->source != LISTING_BYTES || position == listing->length) {
		listing->next = position;
		return;
	}
	if (position - listing->next > CONTEXT_BYTES) {
		struct instruction_start start =
			decoder_seek(listing->decoder, listing->next, position - CONTEXT_BYTES);
		listing->next = start.offset;
		if (start.is_guess)
			listing->note =
				"The code can be read from several offsets, so some instructions may be misread.";
	}
	/* The instructions before bear on the next: Thumb's IT makes them conditional. */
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
		vector_push(&listing->instructions,
			    { .address = address, .text = text, .normal_form = "", .omitted = size });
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
	if (listing->decoder)
		decoder_rewind(listing->decoder);
	listing->next = 0;
}

void listing_finish(struct listing *listing)
{
	const struct code *code = &listing->code;
	const struct profile_symbol *symbol = listing->symbol;
	size_t events = listing->profile->events.count, hit = 0;
	vector_for_each(instruction, &listing->instructions) {
		bool is_last = instruction + 1 == listing->instructions.items + listing->instructions.count;
		instruction->costs = arena_alloc(&listing->arena, events, sizeof(struct cost));
		for (; hit < symbol->hit_count && (is_last || symbol->hits[hit].address < instruction[1].address);
		     hit++)
			for (size_t event = 0; event < events; event++)
				cost_add(&instruction->costs[event], symbol->hits[hit].costs[event]);
		const struct code_line *line = code_line_at(code, instruction->address - symbol->address);
		if (line && !instruction->omitted) {
			instruction->file = line->file;
			instruction->line = line->line;
		}
	}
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
	bool has_bytes = code->bytes.size && code->ranges.count;
	listing->decoder = has_bytes ? decoder_new(code, symbol->address) : NULL;
	if (listing->decoder) {
		listing->source = LISTING_BYTES;
		listing->length = code->bytes.size;
		address_fields_find(code, symbol->address, &listing->fields);
		address_fields_set_places(code, &listing->fields);
	} else if (code->texts.count) {
		listing->source = LISTING_TEXTS;
		listing->length = code->texts.count;
	} else if (has_bytes) {
		listing->note = "Disassembly needs " LLVM_ADVICE ".";
	} else {
		listing->note = "The function's code was not at hand, so only sampled addresses are shown.";
	}
	*out = TAKE(listing);
	return NULL;
}

void listing_free(struct listing *listing)
{
	if (!listing)
		return;
	decoder_free(listing->decoder);
	code_clear(&listing->code);
	vector_clear(&listing->fields);
	buffer_clear(&listing->normal_form);
	vector_clear(&listing->instructions);
	arena_clear(&listing->arena);
	free(listing);
}

#include "resolver/disasm/decoder.h"

#include "base/cursor.h"
#include "base/hash.h"

/* How many bytes before an offset the search for an instruction's start begins. */
enum { FIRST_LOOK_BACK = 64 };
/* How many instructions all widened searches together may decode: a quarter of a second. */
enum { WIDENING_BUDGET = 300000 };
enum { WINDOW = 16, KNOWN_SIZES = 4096 };

/* The size of what starts with these bytes. */
struct known_size {
	uint8_t bytes[WINDOW];
	uint8_t mode, size;
};

struct decoder {
	const struct code *code;
	uint64_t address;
	struct disassembler *disassemblers[CODE_MODE_COUNT];
	size_t decoded_count, widening_budget;
	struct known_size *sizes; /* By hash. NULL until the first search. */
};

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
	size_t low = count_before(code->ranges.count, i, code->ranges.items[i].offset <= offset);
	struct code_range found = low ? code->ranges.items[low - 1] : (struct code_range){ .mode = CODE_DATA };
	return (struct range){ .start = (size_t)found.offset,
			       .end = low < code->ranges.count ? (size_t)code->ranges.items[low].offset
							       : code->bytes.size,
			       .mode = found.mode };
}

struct decoder *decoder_new(const struct code *code, uint64_t address)
{
	struct decoder *decoder = NEW(struct decoder);
	*decoder = (struct decoder){ .code = code, .address = address, .widening_budget = WIDENING_BUDGET };
	vector_for_each(range, &code->ranges) {
		struct disassembler **disassembler = &decoder->disassemblers[range->mode];
		if (range->mode == CODE_DATA || *disassembler)
			continue;
		*disassembler = disassembler_new(range->mode);
		if (!*disassembler) {
			decoder_free(decoder);
			return NULL;
		}
	}
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	for (enum code_mode mode = 0; mode < CODE_MODE_COUNT; mode++)
		disassembler_free(decoder->disassemblers[mode]);
	free(decoder->sizes);
	free(decoder);
}

static void read_in_range(struct decoder *decoder, struct range range, size_t offset, struct code_item *out)
{
	/* LLVM would read a run of x86 prefixes to its end, however long. */
	struct bytes rest = { decoder->code->bytes.data + offset,
			      MIN(range.end - offset, longest_instruction(range.mode)) };
	uint64_t address = decoder->address + offset;
	decoder->decoded_count++;
	out->size = range.mode == CODE_DATA
			    ? 0
			    : disassemble(decoder->disassemblers[range.mode], rest, address, &out->decoded);
	out->is_data = !out->size;
	size_t unit = unit_of(range.mode);
	if (out->is_data)
		out->size = rest.size >= unit && address % unit == 0 ? unit : rest.size >= 2 && unit > 1 ? 2 : 1;
}

void decoder_read(struct decoder *decoder, size_t offset, struct code_item *out)
{
	read_in_range(decoder, range_at(decoder->code, offset), offset, out);
}

/* Sizes are cached by content, since only repetitive code makes a search long. */
static size_t size_at(struct decoder *decoder, struct range range, size_t offset)
{
	const uint8_t *bytes = decoder->code->bytes.data + offset;
	struct known_size *known = NULL;
	if (range.end - offset >= WINDOW && range.mode != CODE_DATA) {
		known = &decoder->sizes[hash_u64(load_u64(bytes, false) + hash_u64(load_u64(bytes + 8, false))) %
					KNOWN_SIZES];
		if (known->mode == range.mode && memcmp(known->bytes, bytes, WINDOW) == 0)
			return known->size;
	}
	struct code_item item;
	read_in_range(decoder, range, offset, &item);
	if (known) {
		*known = (struct known_size){ .mode = (uint8_t)range.mode, .size = (uint8_t)item.size };
		memcpy(known->bytes, bytes, WINDOW);
	}
	return item.size;
}

/* The offsets at which an instruction may start: `first` plus the number of each bit that is set. */
struct candidates {
	size_t first;
	uint64_t bits;
};

/*
 * If the longest instruction has N bytes, one starts within any N consecutive offsets. At the range's start, one surely
 * does.
 */
static struct candidates candidates_from(struct range range, size_t offset)
{
	size_t unit = unit_of(range.mode);
	struct candidates candidates = { .first = offset - (offset - range.start) % unit, .bits = 1 };
	for (size_t at = unit; candidates.first > range.start && at < longest_instruction(range.mode); at += unit)
		candidates.bits |= 1ULL << at;
	return candidates;
}

/* Reads on from all candidates, up to `end`. In most code they soon meet in one. */
static struct candidates advance(struct decoder *decoder, struct range range, struct candidates candidates, size_t end,
				 size_t most_decoded)
{
	while (candidates.first < end && decoder->decoded_count < most_decoded) {
		size_t size = size_at(decoder, range, candidates.first);
		candidates.bits = (candidates.bits & ~1ULL) | 1ULL << size;
		int lowest = __builtin_ctzll(candidates.bits);
		candidates.first += (size_t)lowest;
		candidates.bits >>= lowest;
	}
	return candidates;
}

struct instruction_start decoder_seek(struct decoder *decoder, size_t known, size_t wanted)
{
	decoder->sizes = decoder->sizes ?: xcalloc(KNOWN_SIZES, sizeof *decoder->sizes);
	struct range range = range_at(decoder->code, wanted);
	range.start = MAX(range.start, known);
	struct instruction_start start = { .mode = range.mode, .is_guess = true };
	for (size_t back = FIRST_LOOK_BACK; start.is_guess; back *= 4) {
		struct candidates found = candidates_from(range, wanted - MIN(back, wanted - range.start));
		bool is_widened = back > FIRST_LOOK_BACK;
		size_t decoded_count = decoder->decoded_count;
		found = advance(decoder, range, found, wanted,
				is_widened ? decoded_count + decoder->widening_budget : SIZE_MAX);
		decoder->widening_budget -= is_widened ? decoder->decoded_count - decoded_count : 0;
		if (found.first < wanted)
			break;
		start.offset = found.first;
		start.is_guess = found.bits != 1;
	}
	disassembler_reset(decoder->disassemblers[range.mode]);
	return start;
}

size_t decoder_decoded_count(const struct decoder *decoder)
{
	return decoder->decoded_count;
}

void decoder_rewind(struct decoder *decoder)
{
	for (enum code_mode mode = 0; mode < CODE_MODE_COUNT; mode++)
		disassembler_reset(decoder->disassemblers[mode]);
	decoder->decoded_count = 0;
}

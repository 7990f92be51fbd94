/* x86.c: an address is a whole displacement or immediate. On i386, it may count from the global offset table. */
#include "resolver/function_code.h"
#include "resolver/references/scan.h"
#include "resolver/references/x86_layout.h"

enum { EBX = 3, ESP = 4, EBP = 5 };
enum { ADD_TO_EAX = 0x05, CMP_WITH_EAX = 0x3d, ARITHMETIC = 0x81, MOVE = 0x89, LEA = 0x8d, CALL = 0xe8 };
enum { ADD = 0, CMP = 7 }; /* In the ModRM byte behind ARITHMETIC. */

struct x86_scan {
	struct field_scan *scan;
	bool is_64, has_frame_pointer;
	size_t return_offset; /* Behind a call that may have fetched the program counter, or 0. */
	bool call_fetches;    /* That call surely did. */
	uint32_t table;	      /* The global offset table, or 0. */
};

static uint8_t x87_loaded_size(const struct x86_layout *layout)
{
	unsigned operation = layout->modrm >> 3 & 7;
	if (layout->opcode == 0xd8 || (layout->opcode == 0xd9 && !operation))
		return 4;
	if (layout->opcode == 0xdc || (layout->opcode == 0xdd && !operation))
		return 8;
	return layout->opcode == 0xdb && operation == 5 ? 10 : 0;
}

/*
 * What an instruction of the maps 0f, 0f 38 and 0f 3a reads from memory, sixteen to a row.
 *
 *   v  a vector         s  a vector, or a scalar with f2 or f3    w  4 or 8 bytes, by the W bit
 *   h  half a vector    c  4 bytes, or 8 with 66                  m  a vector, or 8 bytes without a prefix
 *   o  16 bytes         a digit: so many bytes, at least          .  nothing that is of interest
 */
static const char operand_sizes[3][16][17] = {
	{ "................", "s.8.vv8.........", "........v.4.sscc", "................", "................",
	  ".sssvvvvss4vssss", "4mmmmmmmmmmmvvwm", "m...mmm.....vv8.", "................", "................",
	  "................", "................", "..s.2.v.........", "v888mm..mmmmmmmm", "m88mmm8.mmmmmmmm",
	  "v888mmm.mmmmmmm." },
	{ "mmmmmmmmmmmmvvvv", "vvvhvvvv48oommmv", "h42h4hvvvvvvvvv.", "h42h4hvvvvvvvvvv", "vvv.vvvv........",
	  "vvvv....48oo....", "....vvv.........", ".....vvv12...vvv", ".............v..", "......vvvwvwvwvw",
	  "......vvvwvwvwvw", "....vvvvvwvwvwvw", "........vvvvvv.v", "...........vvvvv", "................",
	  "................" },
	{ "vvvvvvv.vv48vvvm", "........o.o...vv", "14wv.v..........", "........o.o...vv", "vvvvv.v...vvv...",
	  "................", "oooo............", "................", "................", "................",
	  "................", "................", "................", "................", "................",
	  "................" },
};

static uint8_t loaded_size(const struct x86_layout *layout)
{
	if (layout->map == 0 || layout->map > 3)
		return layout->map ? 0 : x87_loaded_size(layout);
	char size = operand_sizes[layout->map - 1][layout->opcode >> 4][layout->opcode & 15];
	uint8_t prefix = layout->vector_prefix;
	if (size != '.' && layout->broadcasts)
		size = 'w';
	switch (size) {
	case '.':
		return 0;
	case 's':
		return prefix == 0xf3 ? 4 : prefix == 0xf2 ? 8 : layout->vector_size;
	case 'c':
		return prefix ? 8 : 4;
	case 'm':
		return prefix ? layout->vector_size : 8;
	case 'w':
		return layout->is_wide ? 8 : 4;
	case 'h':
		return layout->vector_size / 2;
	case 'o':
		return 16;
	case 'v':
		return layout->vector_size;
	default:
		return (uint8_t)(size - '0');
	}
}

static uint64_t value_of(const struct x86_scan *x86, size_t at, struct x86_field field)
{
	uint32_t word = scan_word(x86->scan, at + field.offset);
	if (field.size == 8)
		return word | (uint64_t)scan_word(x86->scan, at + field.offset + 4) << 32;
	return x86->is_64 || field.is_relative ? (uint64_t)sign_extend(word, 8 * (int)field.size) : word;
}

static struct address_field *add_field(struct x86_scan *x86, size_t offset, struct address_field field)
{
	field.offset = (uint32_t)offset;
	field.mask = field.mask ?: UINT32_MAX;
	field.target = x86->is_64 ? field.target : (uint32_t)field.target;
	vector_push(x86->scan->fields, field);
	return &x86->scan->fields->items[x86->scan->fields->count - 1];
}

/*
 * Any register may point to the table. A part that was split off a function finds it in ebx, and we do
 * not know where.
 */
static bool may_count_from_table(const struct x86_scan *x86, const struct x86_layout *layout, uint64_t number)
{
	const struct code *code = x86->scan->code;
	if (x86->is_64 || !layout->has_base || (number >= code->fixed_start && number < code->fixed_end))
		return false;
	if (!x86->table)
		return layout->base == EBX && (int32_t)number < -0x1000;
	return layout->base != ESP && !(layout->base == EBP && x86->has_frame_pointer);
}

static void add_displacement(struct x86_scan *x86, size_t at, const struct x86_layout *layout)
{
	size_t offset = at + layout->displacement.offset;
	uint64_t number = value_of(x86, at, layout->displacement);
	struct address_field *field;
	if (layout->displacement.is_relative)
		field = add_field(
			x86, offset,
			(struct address_field){ .target = x86->scan->address + at + layout->length + number });
	else if (layout->has_segment && (int32_t)number < 0) /* A thread-local variable. */
		field = add_field(x86, offset, (struct address_field){ .number = number, .doubt = DISTANCE_OR_NUMBER });
	else if (may_count_from_table(x86, layout, number))
		field = add_field(x86, offset,
				  (struct address_field){ .target = x86->table ? x86->table + number : 0,
							  .number = number,
							  .doubt = DISTANCE_OR_NUMBER });
	else
		field = scan_add_number(x86->scan, offset, UINT32_MAX, number);
	if (!field)
		return;
	bool is_lea = !layout->map && layout->opcode == LEA;
	bool is_absolute = !layout->has_base && !layout->has_segment && !is_lea;
	if (is_absolute && !address_field_is_far(field, x86->scan->code)) {
		field->doubt = SURE_ADDRESS;
		field->number = 0;
	}
	bool adds_register = layout->has_index || (layout->has_base && !layout->displacement.is_relative &&
						   field->doubt != DISTANCE_OR_NUMBER);
	field->access = adds_register ? ACCESS_INDEXED : is_lea ? ACCESS_POINTER : ACCESS_DIRECT;
	field->loaded_size = layout->has_index ? 0 : loaded_size(layout);
}

static bool is_arithmetic(const struct x86_layout *layout, uint8_t on_eax, unsigned operation)
{
	return !layout->map &&
	       (layout->opcode == on_eax || (layout->opcode == ARITHMETIC && (layout->modrm >> 3 & 7) == operation));
}

/* gcc calls a thunk and adds at once. clang calls the next instruction, pops, and adds soon after. */
static bool may_reach_table(const struct x86_scan *x86, size_t at, const struct x86_layout *layout)
{
	return !x86->is_64 && x86->return_offset && (x86->call_fetches || x86->return_offset == at) &&
	       is_arithmetic(layout, ADD_TO_EAX, ADD) && layout->modrm != (0xc0 | ESP);
}

static void add_immediate(struct x86_scan *x86, size_t at, const struct x86_layout *layout)
{
	size_t offset = at + layout->immediate.offset;
	uint64_t number = value_of(x86, at, layout->immediate);
	if (layout->immediate.is_relative) {
		add_field(x86, offset,
			  (struct address_field){ .mask = layout->immediate.size == 1 ? UINT8_MAX : UINT32_MAX,
						  .role = FIELD_BRANCH,
						  .target = x86->scan->address + at + layout->length + number });
		if (!layout->map && layout->opcode == CALL) {
			x86->return_offset = at + layout->length;
			x86->call_fetches = !number;
		}
	} else if (layout->immediate.size >= 4 && may_reach_table(x86, at, layout)) {
		struct address_field sum = { .target = x86->scan->address + x86->return_offset + number,
					     .number = number,
					     .doubt = DISTANCE_OR_NUMBER };
		uint32_t table = (uint32_t)add_field(x86, offset, sum)->target;
		x86->table = x86->table ?: table;
		x86->return_offset = 0;
	} else if (layout->immediate.size >= 4) {
		struct address_field *field = scan_add_number(x86->scan, offset, UINT32_MAX, number);
		if (field && is_arithmetic(layout, CMP_WITH_EAX, CMP))
			field->role = FIELD_LIMIT;
	}
}

bool scan_x86(struct field_scan *scan, enum code_mode mode, size_t start, size_t end)
{
	struct x86_scan x86 = { .scan = scan, .is_64 = mode == CODE_X86_64 };
	bool is_whole = true;
	struct x86_layout layout;
	for (size_t at = start; at < end; at += layout.length) {
		if (!x86_layout_of((struct bytes){ scan->code->bytes.data + at, end - at }, x86.is_64, &layout)) {
			is_whole = false;
			layout.length = 1;
			continue;
		}
		x86.has_frame_pointer |=
			!layout.map && layout.opcode == MOVE && layout.modrm == (0xc0 | ESP << 3 | EBP);
		if (layout.displacement.size >= 4)
			add_displacement(&x86, at, &layout);
		if (layout.immediate.size)
			add_immediate(&x86, at, &layout);
	}
	return is_whole;
}

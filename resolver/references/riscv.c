/* riscv.c: an auipc or a lui gives the upper 20 bits of an address, and a later instruction adds the other 12. */
#include "resolver/function_code.h"
#include "resolver/references/walk.h"

enum { RETURN_ADDRESS = 1, STACK_POINTER = 2, GLOBAL_POINTER = 3, FIRST_RESULT = 10, FIRST_COMPRESSED = 8 };
enum {
	LOAD = 0x03,
	LOAD_FLOAT = 0x07,
	IMMEDIATE = 0x13,
	AUIPC = 0x17,
	STORE = 0x23,
	STORE_FLOAT = 0x27,
	LUI = 0x37,
	BRANCH = 0x63,
	JALR = 0x67,
	JAL = 0x6f,
};
#define UPPER_BITS 0xfffff000
#define LOAD_BITS 0xfff00000
#define STORE_BITS 0xfe000f80

static void set(struct walk *walk, unsigned number, uint32_t value)
{
	walk->state.held[number] = number ? value : 0;
}

static void forget_results(struct walk *walk)
{
	walk->state.held[RETURN_ADDRESS] = walk->state.held[FIRST_RESULT] = walk->state.held[FIRST_RESULT + 1] = 0;
}

static void add_lower_bits(struct walk *walk, size_t at, uint32_t word, uint32_t mask, int64_t lower)
{
	struct held_value upper = walk_held(walk, word >> 15 & 31);
	uint64_t target = upper.number + (uint64_t)lower;
	unsigned width = word >> 12 & 7;
	struct address_field *field = NULL;
	if (upper.kind == HELD_PAGE) {
		field = vector_add(walk->scan->fields);
		*field = (struct address_field){ .offset = (uint32_t)at, .mask = mask, .target = target };
	} else if (upper.kind == HELD_UPPER && scan_add_number(walk->scan, upper.offset, UPPER_BITS, target)) {
		field = scan_add_number(walk->scan, at, mask, target);
	} else if ((word >> 15 & 31) == GLOBAL_POINTER) {
		vector_push(walk->scan->fields, { .offset = (uint32_t)at,
						  .mask = mask,
						  .number = (uint64_t)lower,
						  .doubt = DISTANCE_OR_NUMBER });
	}
	if (field && (word & 0x7f) != IMMEDIATE)
		field->access = ACCESS_DIRECT;
	if (field && (word & 0x7f) == LOAD_FLOAT && width >= 1 && width <= 3)
		field->loaded_size = (uint8_t)(1 << width);
}

static enum step_end jump_to_register(struct walk *walk, unsigned number, bool is_call)
{
	if (is_call)
		forget_results(walk);
	return is_call ? STEP_GOES_ON : number == RETURN_ADDRESS ? STEP_STOPS : STEP_INDIRECT;
}

static enum step_end step_jal(struct walk *walk, size_t at, uint32_t word)
{
	uint32_t distance = (word >> 11 & 0x100000) | (word & 0xff000) | (word >> 9 & 0x800) | (word >> 20 & 0x7fe);
	uint64_t target = walk->scan->address + at + (uint64_t)sign_extend(distance, 21);
	if (!(word >> 7 & 31)) {
		walk_jump(walk, at, UPPER_BITS, target);
		return STEP_STOPS;
	}
	scan_add(walk->scan, at, UPPER_BITS, FIELD_ADDRESS, target);
	forget_results(walk);
	return STEP_GOES_ON;
}

static enum step_end step_full(struct walk *walk, size_t at, uint32_t word)
{
	unsigned opcode = word & 0x7f, result = word >> 7 & 31, width = word >> 12 & 7, base = word >> 15 & 31;
	int64_t lower = sign_extend(word >> 20, 12), stored = sign_extend((word >> 20 & ~31U) | result, 12);
	uint64_t address = walk->scan->address + at, upper = (uint64_t)sign_extend(word & UPPER_BITS, 32);
	bool is_slot = base == STACK_POINTER && width == 3;
	if (opcode == LOAD || opcode == LOAD_FLOAT || opcode == JALR || (opcode == IMMEDIATE && !width))
		add_lower_bits(walk, at, word, LOAD_BITS, lower);
	else if (opcode == STORE || opcode == STORE_FLOAT)
		add_lower_bits(walk, at, word, STORE_BITS, stored);
	switch (opcode) {
	case AUIPC:
		scan_add(walk->scan, at, UPPER_BITS, FIELD_PAGE, 0);
		set(walk, result, walk_new_value(walk, (struct held_value){ HELD_PAGE, .number = address + upper }));
		break;
	case LUI:
		set(walk, result,
		    walk_new_value(walk, (struct held_value){ HELD_UPPER, (uint32_t)at, .number = upper }));
		break;
	case JAL:
		return step_jal(walk, at, word);
	case JALR:
		return jump_to_register(walk, base, result);
	case BRANCH:
		stored = sign_extend((word >> 19 & 0x1000) | (word << 4 & 0x800) | (word >> 20 & 0x7e0) | (result & 30),
				     13);
		walk_jump(walk, at, STORE_BITS, address + (uint64_t)stored);
		break;
	case STORE:
		if (is_slot)
			walk_spill(walk, base, stored, walk->state.held[word >> 20 & 31]);
		break;
	case LOAD:
		set(walk, result, is_slot ? walk_reload(walk, base, lower) : 0);
		break;
	default:
		/* Floating point writes a general register only in comparisons, conversions and moves. */
		if (opcode == 0x53 ? word >> 31 && !(word >> 28 & 1) : (opcode & 0x57) == 0x13 || opcode == 0x2f)
			set(walk, result, 0);
	}
	return STEP_GOES_ON;
}

static enum step_end step_compressed(struct walk *walk, size_t at, uint32_t half)
{
	unsigned result = half >> 7 & 31, source = half >> 2 & 31;
	uint64_t address = walk->scan->address + at;
	uint32_t far = (half >> 1 & 0xb40) | (half >> 7 & 0x10) | (half << 2 & 0x400) | (half << 1 & 0x80) |
		       (half >> 2 & 0xe) | (half << 3 & 0x20);
	uint32_t near =
		(half >> 4 & 0x100) | (half >> 7 & 0x18) | (half << 1 & 0xc0) | (half >> 2 & 6) | (half << 3 & 0x20);
	/* The quadrant and the function, as two octal digits. */
	switch ((half & 3) << 3 | half >> 13) {
	case 000:
	case 002:
	case 003:
		set(walk, FIRST_COMPRESSED + (source & 7), 0);
		break;
	case 014:
		set(walk, FIRST_COMPRESSED + (result & 7), 0);
		break;
	case 015:
		walk_jump(walk, at, 0x1ffc, address + (uint64_t)sign_extend(far, 12));
		return STEP_STOPS;
	case 016:
	case 017:
		walk_jump(walk, at, 0x1c7c, address + (uint64_t)sign_extend(near, 9));
		break;
	case 023:
		set(walk, result,
		    walk_reload(walk, STACK_POINTER, (half >> 7 & 0x20) | (half >> 2 & 0x18) | (half << 4 & 0x1c0)));
		break;
	case 024:
		if (!source)
			return jump_to_register(walk, result, half >> 12 & 1);
		set(walk, result, half >> 12 & 1 ? 0 : walk->state.held[source]);
		break;
	case 027:
		walk_spill(walk, STACK_POINTER, (half >> 7 & 0x38) | (half >> 1 & 0x1c0), walk->state.held[source]);
		break;
	case 010:
	case 011:
	case 012:
	case 013:
	case 020:
	case 022:
		set(walk, result, 0);
		break;
	default:
		break;
	}
	return STEP_GOES_ON;
}

static struct step take_step(struct walk *walk, size_t at)
{
	uint32_t word = scan_word(walk->scan, at);
	if ((word & 3) == 3)
		return (struct step){ .size = 4, .end = step_full(walk, at, word) };
	return (struct step){ .size = 2, .end = step_compressed(walk, at, word & 0xffff) };
}

void scan_riscv(struct field_scan *scan)
{
	walk_function(scan, CODE_RISCV64, take_step);
}

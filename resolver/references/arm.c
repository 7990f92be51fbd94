/*
 * arm.c: ARM and Thumb code takes a 32-bit number from a literal pool, or from a movw and a movt. The number is known
 * to be a distance once it is added to the program counter, or to an address that was made in that way.
 */
#include "resolver/function_code.h"
#include "resolver/references/walk.h"

enum { SP = 13, LR = 14, PC = 15, REGISTERS = 16, ALWAYS = 14 };

struct instruction {
	struct walk *walk;
	size_t at;
	uint64_t pc; /* As the instruction reads it. */
	unsigned condition;
	uint32_t half_mask; /* The bits of a movw's or movt's number. */
	enum step_end end;
};

/* The two arms of an if may be interleaved, so odd conditions have registers of their own behind the others. */
static uint32_t value_in(const struct instruction *instruction, unsigned number)
{
	const uint32_t *even = &instruction->walk->state.held[number], *odd = even + REGISTERS;
	return instruction->condition & 1 ? *odd ?: *even : *even ?: *odd;
}

static struct held_value held_in(const struct instruction *instruction, unsigned number)
{
	if (number == PC)
		return (struct held_value){ .kind = HELD_ADDRESS, .number = instruction->pc };
	return instruction->walk->values.items[value_in(instruction, number)];
}

static void set(struct instruction *instruction, unsigned number, uint32_t value)
{
	uint32_t *even = &instruction->walk->state.held[number], *odd = even + REGISTERS;
	if (number == PC)
		instruction->end = STEP_INDIRECT;
	else if (instruction->condition == ALWAYS)
		*even = value, *odd = 0;
	else
		*(instruction->condition & 1 ? odd : even) = value;
}

static void set_new(struct instruction *instruction, unsigned number, struct held_value value)
{
	set(instruction, number, walk_new_value(instruction->walk, value));
}

static void load_many(struct instruction *instruction, uint32_t list)
{
	for (unsigned number = 0; number < PC; number++)
		if (list >> number & 1)
			set(instruction, number, 0);
	if (list >> PC & 1)
		instruction->end = STEP_STOPS;
}

/* gcc keeps values in other scratch registers too, if it knows that the callee leaves them alone. */
static void forget_results(struct instruction *instruction)
{
	load_many(instruction, 1 << 0 | 1 << 1 | 1 << LR);
}

static uint64_t near_pc(const struct instruction *instruction, bool adds, uint32_t distance)
{
	return (instruction->pc & ~UINT64_C(3)) + (adds ? distance : -(uint64_t)distance);
}

static void load_literal(struct instruction *instruction, unsigned number, uint32_t mask, uint64_t target)
{
	struct field_scan *scan = instruction->walk->scan;
	uint64_t offset = target - scan->address;
	walk_literal(instruction->walk, instruction->at, mask, target, 4);
	if (offset >= scan->code->bytes.size) {
		set(instruction, number, 0);
		return;
	}
	uint32_t word = scan_word(scan, (size_t)offset);
	scan_add_number(scan, (size_t)offset, UINT32_MAX, word);
	set_new(instruction, number,
		(struct held_value){ .kind = HELD_LITERAL, .offset = (uint32_t)offset, .number = word });
}

static void move_half(struct instruction *instruction, unsigned number, bool is_upper, uint32_t half)
{
	struct held_value value = { .kind = HELD_LOWER, .offset = (uint32_t)instruction->at, .number = half };
	struct held_value lower = held_in(instruction, number);
	if (is_upper && lower.kind != HELD_LOWER) {
		value.kind = HELD_NOTHING;
	} else if (is_upper) {
		value = (struct held_value){ HELD_HALVES, lower.offset, value.offset, half << 16 | lower.number };
		scan_add_number(instruction->walk->scan, value.offset, instruction->half_mask, value.number);
		scan_add_number(instruction->walk->scan, value.upper_offset, instruction->half_mask, value.number);
	}
	set_new(instruction, number, value);
}

/* Two registers are added, or serve as a base and an index. Gives the address that they make, or nothing. */
static uint32_t combine(struct instruction *instruction, unsigned first, unsigned second)
{
	bool first_is_base = held_in(instruction, first).kind == HELD_ADDRESS;
	struct held_value base = held_in(instruction, first_is_base ? first : second);
	struct held_value distance = held_in(instruction, first_is_base ? second : first);
	if (base.kind != HELD_ADDRESS || (distance.kind != HELD_LITERAL && distance.kind != HELD_HALVES))
		return 0;
	struct field_scan *scan = instruction->walk->scan;
	uint32_t target = (uint32_t)(base.number + distance.number);
	scan_add(scan, distance.offset, distance.kind == HELD_LITERAL ? UINT32_MAX : instruction->half_mask,
		 FIELD_ADDRESS, target);
	if (distance.kind == HELD_HALVES)
		scan_add(scan, distance.upper_offset, instruction->half_mask, FIELD_ADDRESS, target);
	return walk_new_value(instruction->walk, (struct held_value){ .kind = HELD_ADDRESS, .number = target });
}

/* A load or a store of a word. */
static void transfer(struct instruction *instruction, unsigned number, bool loads, unsigned base, uint32_t distance)
{
	if (loads)
		set(instruction, number, base == SP ? walk_reload(instruction->walk, SP, distance) : 0);
	else if (base == SP)
		walk_spill(instruction->walk, SP, distance, value_in(instruction, number));
}

static void jump(struct instruction *instruction, uint32_t mask, int64_t distance, bool is_conditional)
{
	walk_jump(instruction->walk, instruction->at, mask, instruction->pc + (uint64_t)distance);
	instruction->end = is_conditional ? STEP_GOES_ON : STEP_STOPS;
}

static void exchange(struct instruction *instruction, unsigned number, bool is_call)
{
	if (is_call)
		forget_results(instruction);
	else
		instruction->end = number == LR ? STEP_STOPS : STEP_INDIRECT;
}

/* b, bl and blx with their full reach. False if it is none of them. */
static bool far_branch(struct instruction *instruction, enum code_mode mode, uint32_t mask, bool is_call)
{
	struct field_scan *scan = instruction->walk->scan;
	struct bytes rest = { scan->code->bytes.data + instruction->at, scan->code->bytes.size - instruction->at };
	uint64_t target;
	if (rest.size < 4 || !possible_target(mode, rest, scan->address + instruction->at, &target))
		return false;
	if (is_call) {
		scan_add(scan, instruction->at, mask, FIELD_BRANCH, target);
		forget_results(instruction);
	} else {
		jump(instruction, mask, (int64_t)(target - instruction->pc), false);
	}
	return true;
}

static struct step step_of(const struct instruction *instruction, size_t size)
{
	return (struct step){ .size = size, .end = instruction->condition == ALWAYS ? instruction->end : STEP_GOES_ON };
}

static void arm_load_or_store(struct instruction *instruction, uint32_t word)
{
	unsigned base = word >> 16 & 15, number = word >> 12 & 15;
	bool loads = word >> 20 & 1, adds = word >> 23 & 1;
	if ((word & 0x0f7f0000) == 0x051f0000) {
		load_literal(instruction, number, 0x00800fff, near_pc(instruction, adds, word & 0xfff));
	} else if ((word & 0x0fe00000) == 0x05800000) {
		transfer(instruction, number, loads, base, word & 0xfff);
	} else if ((word & 0x02000010) == 0x02000010) { /* Not an access, but one of the media instructions. */
		set(instruction, (word & 0x01800000) == 0x01000000 ? base : number, 0);
	} else {
		if ((word & 0x0fa00ff0) == 0x07800000)
			combine(instruction, base, word & 15);
		if (loads)
			set(instruction, number, 0);
	}
}

static void arm_multiply_or_halfword(struct instruction *instruction, uint32_t word)
{
	unsigned upper = word >> 16 & 15, number = word >> 12 & 15;
	if ((word & 0x0f0000f0) == 0x00000090)
		load_many(instruction, 1U << upper | (word >> 23 & 1) << number);
	else if ((word & 0x001000f0) == 0x000000d0) /* ldrd */
		load_many(instruction, 3U << number);
	else if (word >> 20 & 1)
		set(instruction, number, 0);
}

static void arm_compute(struct instruction *instruction, uint32_t word)
{
	unsigned first = word >> 16 & 15, result = word >> 12 & 15, second = word & 15;
	if ((word & 0x0fffffd0) == 0x012fff10)
		exchange(instruction, second, word >> 5 & 1);
	else if ((word & 0x0e000090) == 0x00000090)
		arm_multiply_or_halfword(instruction, word);
	else if ((word & 0x0fb00000) == 0x03000000)
		move_half(instruction, result, word >> 22 & 1, first << 12 | (word & 0xfff));
	else if ((word & 0x0fe00ff0) == 0x00800000)
		set(instruction, result, combine(instruction, first, second));
	else if ((word & 0x0fef0ff0) == 0x01a00000)
		set(instruction, result, value_in(instruction, second));
	else if ((word & 0x01800000) != 0x01000000 || (word & 0x0fff0ff0) == 0x016f0f10) /* No comparison, or clz. */
		set(instruction, result, 0);
}

/* vldr from a literal pool, and vmov to general registers. ARM and Thumb differ only in the order of the halves. */
static void coprocessor(struct instruction *instruction, uint32_t word, uint32_t literal_mask)
{
	if ((word & 0x0f3f0e00) == 0x0d1f0a00)
		walk_literal(instruction->walk, instruction->at, literal_mask,
			     near_pc(instruction, word >> 23 & 1, (word & 0xff) * 4), word & 0x100 ? 8 : 4);
	else if ((word & 0x0f100010) == 0x0e100010)
		load_many(instruction, 1U << (word >> 12 & 15) & ~(1U << PC));
	else if ((word & 0x0ff00000) == 0x0c500000)
		load_many(instruction, 1U << (word >> 12 & 15) | 1U << (word >> 16 & 15));
}

static struct step step_arm(struct walk *walk, size_t at)
{
	uint32_t word = scan_word(walk->scan, at);
	struct instruction instruction = { .walk = walk,
					   .at = at,
					   .pc = walk->scan->address + at + 8,
					   .condition = MIN(word >> 28, ALWAYS),
					   .half_mask = 0x000f0fff };
	bool is_special = word >> 28 == 15;
	if (far_branch(&instruction, CODE_ARM, is_special ? 0x01ffffff : 0x00ffffff, is_special || word >> 24 & 1) ||
	    is_special)
		return step_of(&instruction, 4);
	if ((word & 0x0c000000) == 0)
		arm_compute(&instruction, word);
	else if ((word & 0x0c000000) == 0x04000000)
		arm_load_or_store(&instruction, word);
	else if ((word & 0x0e100000) == 0x08100000)
		load_many(&instruction, word & 0xffff);
	else
		coprocessor(&instruction, word, 0x008000ff);
	return step_of(&instruction, 4);
}

/* add, cmp, mov and bx, which reach all registers. */
static void thumb_high_registers(struct instruction *instruction, uint32_t half)
{
	unsigned result = (half >> 4 & 8) | (half & 7), source = half >> 3 & 15, operation = half >> 8 & 3;
	if (operation == 0)
		set(instruction, result, combine(instruction, result, source));
	else if (operation == 2)
		set(instruction, result, value_in(instruction, source));
	else if (operation == 3)
		exchange(instruction, source, half >> 7 & 1);
}

static void thumb_miscellaneous(struct instruction *instruction, uint32_t half)
{
	if ((half & 0xf500) == 0xb100) /* cbz */
		jump(instruction, 0x2f8, (half >> 3 & 0x40) | (half >> 2 & 0x3e), true);
	else if ((half & 0xfe00) == 0xbc00)
		load_many(instruction, (half & 0xff) | (half >> 8 & 1) << PC);
	else if ((half & 0xff00) == 0xbf00 && half & 15)
		instruction->walk->state.if_then = (uint8_t)half;
	else if ((half & 0xf700) == 0xb200) /* Extensions and reversals. */
		set(instruction, half & 7, 0);
}

static void thumb_narrow(struct instruction *instruction, uint32_t half)
{
	unsigned low = half & 7, middle = half >> 3 & 7, third = half >> 6 & 7, high = half >> 8 & 7;
	bool loads = half >> 11 & 1;
	switch (half >> 12) {
	case 0x0:
	case 0x1:
		set(instruction, low,
		    half >> 9 == 0x0c ? combine(instruction, middle, third)
		    : half >> 6 == 0  ? value_in(instruction, middle)
				      : 0);
		break;
	case 0x2:
	case 0x3:
		if (half >> 11 != 0x05) /* cmp */
			set(instruction, high, 0);
		break;
	case 0x4:
		if (loads)
			load_literal(instruction, high, 0xff, near_pc(instruction, true, (half & 0xff) * 4));
		else if (half >> 10 & 1)
			thumb_high_registers(instruction, half);
		else if (!(0x0d00 >> (half >> 6 & 15) & 1)) /* tst, cmp, cmn */
			set(instruction, low, 0);
		break;
	case 0x5:
		combine(instruction, middle, third);
		if ((half >> 9 & 7) >= 3)
			set(instruction, low, 0);
		break;
	case 0x9:
		transfer(instruction, high, loads, SP, (half & 0xff) * 4);
		break;
	case 0xa:
		set(instruction, high, 0);
		break;
	case 0xb:
		thumb_miscellaneous(instruction, half);
		break;
	case 0xc:
		load_many(instruction, loads ? half & 0xff : 0);
		break;
	case 0xd:
		if ((half >> 8 & 15) < ALWAYS)
			jump(instruction, 0xff, sign_extend(half, 8) * 2, true);
		break;
	case 0xe:
		jump(instruction, 0x7ff, sign_extend(half, 11) * 2, false);
		break;
	default:
		if (loads)
			set(instruction, low, 0);
	}
}

/* Here and below, `word` has the first half in its upper bits, as the manual shows it. Masks have it in the lower. */
static void thumb_load_or_store(struct instruction *instruction, uint32_t word)
{
	unsigned base = word >> 16 & 15, number = word >> 12 & 15;
	bool loads = word >> 20 & 1, is_word = (word >> 21 & 3) == 2;
	if ((word & 0xff7f0000) == 0xf85f0000) {
		load_literal(instruction, number, 0x0fff0080, near_pc(instruction, word >> 23 & 1, word & 0xfff));
	} else if ((word & 0xffe00000) == 0xf8c00000) {
		transfer(instruction, number, loads, base, word & 0xfff);
	} else {
		if (!(word & 0x00800ff0))
			combine(instruction, base, word & 15);
		if (loads && is_word && base == SP)
			load_many(instruction, 1U << number);
		else if (loads && (is_word || number != PC))
			set(instruction, number, 0);
	}
}

static void thumb_pair_or_list(struct instruction *instruction, uint32_t word)
{
	unsigned base = word >> 16 & 15;
	bool loads = word >> 20 & 1;
	if (!(word >> 22 & 1)) {
		load_many(instruction, loads ? word & 0xffff : 0);
	} else if ((word & 0xfff0ffe0) == 0xe8d0f000) { /* tbb, tbh */
		instruction->end = STEP_INDIRECT;
	} else if ((word & 0x01a00000) == 0x01800000) { /* ldrd, strd */
		transfer(instruction, word >> 12 & 15, loads, base, (word & 0xff) * 4);
		transfer(instruction, word >> 8 & 15, loads, base, (word & 0xff) * 4 + 4);
	} else if (loads) {
		load_many(instruction, (1U << (word >> 12 & 15) | 1U << (word >> 8 & 15)) & ~(1U << PC));
	}
}

static void thumb_branch(struct instruction *instruction, uint32_t word)
{
	bool is_call = word >> 14 & 1;
	if (far_branch(instruction, CODE_THUMB, 0x2fff07ff, is_call) || (word >> 22 & 15) >= ALWAYS)
		return;
	uint32_t distance = (word >> 26 & 1) << 19 | (word >> 11 & 1) << 18 | (word >> 13 & 1) << 17 |
			    (word >> 16 & 0x3f) << 11 | (word & 0x7ff);
	jump(instruction, 0x2fff043f, sign_extend(distance, 20) * 2, true);
}

static void thumb_wide(struct instruction *instruction, uint32_t word)
{
	unsigned first = word >> 16 & 15, result = word >> 8 & 15, second = word & 15;
	if ((word & 0xf8008000) == 0xf0008000)
		thumb_branch(instruction, word);
	else if ((word & 0xfb700000) == 0xf2400000)
		move_half(instruction, result, word >> 23 & 1,
			  first << 12 | (word >> 15 & 0x800) | (word >> 4 & 0x700) | (word & 0xff));
	else if ((word & 0xfe000000) == 0xe8000000)
		thumb_pair_or_list(instruction, word);
	else if ((word & 0xfe000000) == 0xf8000000 && (word & 0x01100000) != 0x01000000)
		thumb_load_or_store(instruction, word);
	else if ((word & 0xec000000) == 0xec000000)
		coprocessor(instruction, word, 0x00ff0080);
	else if (result == PC || word >> 24 == 0xf9) /* A comparison, or a vector's load or store. */
		return;
	else if ((word & 0xffe070f0) == 0xeb000000)
		set(instruction, result, combine(instruction, first, second));
	else if ((word & 0xffef70f0) == 0xea4f0000)
		set(instruction, result, value_in(instruction, second));
	else
		set(instruction, result, 0);
}

static struct step step_thumb(struct walk *walk, size_t at)
{
	uint32_t word = scan_word(walk->scan, at), if_then = walk->state.if_then;
	struct instruction instruction = { .walk = walk,
					   .at = at,
					   .pc = walk->scan->address + at + 4,
					   .condition = if_then ? if_then >> 4 : ALWAYS,
					   .half_mask = 0x70ff040f };
	walk->state.if_then = if_then & 7 ? (uint8_t)((if_then & 0xe0) | (if_then << 1 & 0x1f)) : 0;
	bool is_wide = (word & 0xffff) >= 0xe800;
	if (is_wide)
		thumb_wide(&instruction, word << 16 | word >> 16);
	else
		thumb_narrow(&instruction, word & 0xffff);
	return step_of(&instruction, is_wide ? 4 : 2);
}

void scan_arm(struct field_scan *scan, enum code_mode mode)
{
	walk_function(scan, mode, mode == CODE_ARM ? step_arm : step_thumb);
}

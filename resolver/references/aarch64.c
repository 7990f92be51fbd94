/* aarch64.c: data is reached by an adrp, which puts its page in a register, and a later offset within the page. */
#include "resolver/function_code.h"
#include "resolver/references/walk.h"

enum { OFFSET_BITS = 0x003ffc00, ADR_BITS = 0x60ffffe0, FAR_BITS = 0x03ffffff, NEAR_BITS = 0x00ffffe0 };
enum { TEST_BRANCH_BITS = 0x0007ffe0, IS_VECTOR = 1 << 26 };
#define IS_ADRP 0x80000000
enum { FRAME_POINTER = 29, LINK_REGISTER = 30, STACK_POINTER = 31 };

static void set(struct walk *walk, unsigned number, uint32_t value)
{
	walk->state.held[number & 31] = (number & 31) == STACK_POINTER ? 0 : value;
}

static void add_offset(struct walk *walk, size_t at, uint32_t word, unsigned shift, enum field_access access,
		       bool loads_vector)
{
	struct held_value page = walk_held(walk, word >> 5 & 31);
	if (page.kind == HELD_PAGE)
		vector_push(walk->scan->fields, { .offset = (uint32_t)at,
						  .mask = OFFSET_BITS,
						  .target = page.number + ((word & OFFSET_BITS) >> 10 << shift),
						  .access = access,
						  .loaded_size = loads_vector ? 1 << shift : 0 });
}

/* A load or a store of a general register. Only a whole one on the stack keeps its value. */
static void transfer(struct walk *walk, uint32_t word, unsigned number, bool loads, bool is_whole, int64_t distance)
{
	unsigned base = word >> 5 & 31;
	bool is_slot = is_whole && (base == STACK_POINTER || base == FRAME_POINTER);
	if (loads)
		set(walk, number, is_slot ? walk_reload(walk, base, distance) : 0);
	else if (is_slot)
		walk_spill(walk, base, distance, walk->state.held[number & 31]);
}

static void step_single(struct walk *walk, size_t at, uint32_t word)
{
	unsigned size = word >> 30, operation = word >> 22 & 3;
	bool is_scaled = word >> 24 & 1, is_unscaled = !is_scaled && !(word & 0x00200c00);
	bool is_atomic = !is_scaled && (word & 0x00200c00) == 0x00200000, is_prefetch = size == 3 && operation == 2;
	if (is_scaled)
		add_offset(walk, at, word, word & IS_VECTOR && operation >= 2 ? 4 : size, ACCESS_DIRECT,
			   word & IS_VECTOR && operation & 1);
	if (!(word & IS_VECTOR) && (is_atomic || !is_prefetch))
		transfer(walk, word, word, operation || is_atomic, size == 3 && (is_scaled || is_unscaled),
			 is_scaled ? (word & OFFSET_BITS) >> 10 << 3 : sign_extend(word >> 12, 9));
}

static void step_memory(struct walk *walk, size_t at, uint32_t word)
{
	bool loads = word >> 22 & 1;
	if ((word & 0x3b000000) == 0x18000000) {
		uint64_t target = walk->scan->address + at + (uint64_t)sign_extend(word >> 5, 19) * 4;
		walk_literal(walk, at, NEAR_BITS, target, 4);
		if (!(word & IS_VECTOR))
			set(walk, word, 0);
	} else if ((word & 0x38000000) == 0x38000000) {
		step_single(walk, at, word);
	} else if ((word & 0x3c000000) == 0x28000000) { /* ldp, stp */
		bool is_whole = word >> 30 == 2 && (word >> 23 & 3) == 2;
		int64_t distance = sign_extend(word >> 15, 7) * 8;
		transfer(walk, word, word, loads, is_whole, distance);
		transfer(walk, word, word >> 10, loads, is_whole, distance + 8);
	} else if ((word & 0x3c000000) == 0x08000000) { /* Exclusive and ordered accesses. */
		set(walk, loads ? word : word >> 16, 0);
	}
}

/* gcc keeps values in other scratch registers too, if it knows that the callee leaves them alone. */
static void forget_results(struct walk *walk)
{
	walk->state.held[0] = walk->state.held[1] = walk->state.held[LINK_REGISTER] = 0;
}

static enum step_end step_branch(struct walk *walk, size_t at, uint32_t word)
{
	uint64_t address = walk->scan->address + at, far = address + (uint64_t)sign_extend(word, 26) * 4;
	if (word >> 26 == 0x05) {
		walk_jump(walk, at, FAR_BITS, far);
		return STEP_STOPS;
	}
	if (word >> 26 == 0x25) {
		scan_add(walk->scan, at, FAR_BITS, FIELD_BRANCH, far);
		forget_results(walk);
	} else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* b.cond, cbz */
		walk_jump(walk, at, NEAR_BITS, address + (uint64_t)sign_extend(word >> 5, 19) * 4);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
		walk_jump(walk, at, TEST_BRANCH_BITS, address + (uint64_t)sign_extend(word >> 5, 14) * 4);
	} else if ((word & 0xfe000000) == 0xd6000000) { /* br, blr, ret */
		unsigned operation = word >> 21 & 7;
		if (operation != 1)
			return operation ? STEP_STOPS : STEP_INDIRECT;
		forget_results(walk);
	} else if ((word & 0xfff00000) == 0xd5300000) { /* mrs */
		set(walk, word, 0);
	}
	return STEP_GOES_ON;
}

static bool computes_general_register(uint32_t word)
{
	if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		return (word & 0x1fe00000) != 0x1a400000; /* ccmp */
	if ((word & 0x5f20fc00) == 0x1e200000)		  /* Conversions, apart from those to floating point. */
		return !(0x8c >> (word >> 16 & 7) & 1);
	return (word & 0xbfe0ec00) == 0x0e002c00 || (word & 0xff20f000) == 0x0420e000; /* umov, cntb */
}

static void step_adr(struct walk *walk, size_t at, uint32_t word)
{
	uint64_t address = walk->scan->address + at;
	uint64_t distance = (uint64_t)sign_extend((word >> 3 & ~3U) | (word >> 29 & 3), 21);
	uint64_t target = word & IS_ADRP ? (address & ~UINT64_C(0xfff)) + (distance << 12) : address + distance;
	/* For Cortex-A53's erratum 843419, a linker turns an adrp at the end of a page into an adr. */
	bool is_page = word & IS_ADRP || ((address & 0xfff) >= 0xff8 && !(target & 0xfff));
	struct held_value page = { .kind = HELD_PAGE, .number = target };
	if (is_page)
		scan_add(walk->scan, at, ADR_BITS | IS_ADRP, FIELD_PAGE, 0);
	else
		scan_add(walk->scan, at, ADR_BITS, FIELD_ADDRESS, target);
	set(walk, word, is_page ? walk_new_value(walk, page) : 0);
}

static struct step take_step(struct walk *walk, size_t at)
{
	uint32_t word = scan_word(walk->scan, at);
	if ((word & 0x1c000000) == 0x14000000)
		return (struct step){ .size = 4, .end = step_branch(walk, at, word) };
	if ((word & 0xffc00000) == 0x91000000) /* add */
		add_offset(walk, at, word, 0, ACCESS_POINTER, false);
	if ((word & 0x0a000000) == 0x08000000)
		step_memory(walk, at, word);
	else if ((word & 0x1f000000) == 0x10000000)
		step_adr(walk, at, word);
	else if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
		set(walk, word, walk->state.held[word >> 16 & 31]);
	else if (computes_general_register(word))
		set(walk, word, 0);
	return (struct step){ .size = 4 };
}

void scan_aarch64(struct field_scan *scan)
{
	walk_function(scan, CODE_AARCH64, take_step);
}

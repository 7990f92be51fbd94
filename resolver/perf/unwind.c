/*
 * libdw reads the rules, and they are applied here. Its own unwinder wants each process's modules reported ahead and
 * reads the rules anew for every frame, where this one keeps them for each address.
 */
#include "resolver/perf/unwind.h"

#include <dwarf.h>

#include "base/hash.h"
#include "resolver/perf/anonymous_code.h"
#include "resolver/perf/call_stacks.h"
#include "resolver/symbols/dwarf_file.h"
#include "resolver/symbols/image.h"

enum { MOST_REGISTERS = 33, DEEPEST_STACK = 512, DEEPEST_EXPRESSION = 8, AARCH64_LINK = 30 };

struct architecture {
	uint16_t machine;
	uint8_t word_size, count;
	uint8_t stack_pointer;		  /* In DWARF's numbering. */
	uint8_t program_counter;	  /* In perf's. */
	uint8_t of_dwarf[MOST_REGISTERS]; /* perf's number for each of DWARF's, where they differ. */
};

static const struct architecture architectures[] = {
	{ .machine = EM_X86_64,
	  .word_size = 8,
	  .count = 17,
	  .stack_pointer = 7,
	  .program_counter = 8,
	  .of_dwarf = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 } },
	{ .machine = EM_386,
	  .word_size = 4,
	  .count = 9,
	  .stack_pointer = 4,
	  .program_counter = 8,
	  .of_dwarf = { 0, 2, 3, 1, 7, 6, 4, 5, 8 } },
	{ .machine = EM_AARCH64, .word_size = 8, .count = 32, .stack_pointer = 31, .program_counter = 32 },
	{ .machine = EM_ARM, .word_size = 4, .count = 16, .stack_pointer = 13, .program_counter = 15 },
};

struct expression {
	const Dwarf_Op *ops; /* NULL without any. */
	size_t count;
};

/* How to find the caller's registers. One that is in neither `changed` nor `lost` keeps its value. */
struct rules {
	const struct architecture *architecture;
	struct expression frame_address;
	uint64_t changed, lost;
	int return_register;
	bool is_signal;
	struct expression registers[]; /* For each bit of `changed`. */
};

struct rules_key {
	const struct image *image;
	struct elf_address address;
};

#define hash_rules(key) hash_u64((key).address.value + (uintptr_t)(key).image)
#define rules_equal(a, b) ((a).address.value == (b).address.value && (a).image == (b).image)
KHASH_INIT(rules, struct rules_key, const struct rules *, 1, hash_rules, rules_equal)

struct unwinder {
	struct symbol_sources *sources;
	const struct address_spaces *spaces;
	uint64_t signature_bits;
	struct arena arena;
	khash_t(rules) *known;
};

struct state {
	uint64_t values[MOST_REGISTERS], known;
	uint64_t frame_address, stack_start;
	struct bytes stack;
	size_t word_size;
	bool swap;
};

struct unwinder *unwinder_new(struct symbol_sources *sources, const struct address_spaces *spaces,
			      uint64_t signature_bits)
{
	struct unwinder *unwinder = NEW(struct unwinder);
	*unwinder = (struct unwinder){
		.sources = sources, .spaces = spaces, .signature_bits = signature_bits, .known = kh_init(rules)
	};
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	kh_destroy(rules, unwinder->known);
	arena_clear(&unwinder->arena);
	free(unwinder);
}

static const struct rules *copy_rules(struct arena *arena, const struct architecture *architecture, Dwarf_Frame *frame)
{
	struct rules head = { .architecture = architecture };
	struct expression registers[MOST_REGISTERS];
	size_t changed = 0, count;
	Dwarf_Op *ops, room[3];
	head.return_register = dwarf_frame_info(frame, NULL, NULL, &head.is_signal);
	if (head.return_register < 0 || head.return_register >= architecture->count ||
	    dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return NULL;
	head.frame_address = (struct expression){ .ops = arena_copy(arena, ops, count * sizeof *ops), .count = count };
	for (int number = 0; number < architecture->count; number++) {
		if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
			return NULL;
		/*
		 * libdw reports as undefined every register that the ABI lets a callee change. Only for the return
		 * address does that mean the end of the stack.
		 */
		if (!count && ops && number == head.return_register)
			head.lost |= 1ULL << number;
		if (!count)
			continue;
		head.changed |= 1ULL << number;
		registers[changed++] =
			(struct expression){ .ops = arena_copy(arena, ops, count * sizeof *ops), .count = count };
	}
	struct rules *rules = arena_alloc(arena, 1, sizeof head + changed * sizeof *registers);
	*rules = head;
	memcpy(rules->registers, registers, changed * sizeof *registers);
	return rules;
}

static const struct rules *read_rules(struct unwinder *unwinder, struct image *image, struct elf_address address)
{
	for (size_t i = 0; i < COUNT_OF(architectures); i++) {
		if (architectures[i].machine != image->binary->header.e_machine)
			continue;
		pthread_mutex_lock(&image->lock);
		AUTO_FREE Dwarf_Frame *frame = dwarf_file_frame(image_dwarf(image), address);
		const struct rules *rules = frame ? copy_rules(&unwinder->arena, &architectures[i], frame) : NULL;
		pthread_mutex_unlock(&image->lock);
		return rules;
	}
	return NULL;
}

/* NULL if there are none. */
static const struct rules *rules_at(struct unwinder *unwinder, const struct sample *sample, struct mapped_address at)
{
	struct rules_key key;
	at = anonymous_code_owner(unwinder->sources, at, sample->pid);
	if (!symbol_sources_elf_address(unwinder->sources, at, &key.address))
		return NULL;
	struct image *image = module_image(symbol_source_of_map(unwinder->sources, at.map)->module);
	key.image = image;
	int is_new;
	khint_t slot = kh_put(rules, unwinder->known, key, &is_new);
	if (is_new)
		kh_val(unwinder->known, slot) = read_rules(unwinder, image, key.address);
	return kh_val(unwinder->known, slot);
}

static bool read_stack(const struct state *state, uint64_t address, uint64_t *out)
{
	uint64_t at = address - state->stack_start;
	if (at > state->stack.size || state->stack.size - at < state->word_size)
		return false;
	*out = state->word_size == 8 ? load_u64(state->stack.data + at, state->swap)
				     : load_u32(state->stack.data + at, state->swap);
	return true;
}

static bool read_register(const struct state *state, uint64_t number, uint64_t plus, uint64_t *out)
{
	if (number >= MOST_REGISTERS || !(state->known >> number & 1))
		return false;
	*out = state->values[number] + plus;
	return true;
}

/* An operation that takes nothing off the stack. */
static bool evaluate_operand(const struct state *state, const Dwarf_Op *op, uint64_t *out)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return read_register(state, op->atom - DW_OP_breg0, op->number, out);
	if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
		return read_register(state, op->number, op->atom == DW_OP_bregx ? op->number2 : 0, out);
	bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
	*out = is_literal			  ? (uint64_t)op->atom - DW_OP_lit0
	       : op->atom == DW_OP_call_frame_cfa ? state->frame_address
						  : op->number;
	return is_literal || op->atom == DW_OP_call_frame_cfa ||
	       (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

static bool evaluate_pair(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/*
 * The operations that compilers, linkers' PLTs and signal frames use. *is_value is false if the result is an address to
 * read.
 */
static bool evaluate(const struct state *state, struct expression expression, uint64_t *out, bool *is_value)
{
	uint64_t stack[DEEPEST_EXPRESSION];
	size_t depth = 0;
	*is_value = false;
	for (const Dwarf_Op *op = expression.ops; op < expression.ops + expression.count; op++) {
		*is_value = op->atom == DW_OP_stack_value || op->atom == DW_OP_regx;
		if (depth && op->atom == DW_OP_plus_uconst) {
			stack[depth - 1] += op->number;
		} else if (depth && op->atom == DW_OP_deref) {
			if (!read_stack(state, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if (depth >= 2 && evaluate_pair(op->atom, &stack[depth - 2], stack[depth - 1])) {
			depth--;
		} else if (op->atom != DW_OP_stack_value &&
			   (depth == DEEPEST_EXPRESSION || !evaluate_operand(state, op, &stack[depth++]))) {
			return false;
		}
	}
	*out = depth ? stack[depth - 1] : 0;
	return depth;
}

/* Turns the state into the caller's. */
static bool step(const struct rules *rules, struct state *state)
{
	bool is_value;
	if (!evaluate(state, rules->frame_address, &state->frame_address, &is_value))
		return false;
	struct state callee = *state;
	const struct expression *next = rules->registers;
	state->known &= ~(rules->lost | rules->changed);
	for (uint64_t left = rules->changed; left; left &= left - 1) {
		int number = __builtin_ctzll(left);
		uint64_t *value = &state->values[number];
		if (evaluate(&callee, *next++, value, &is_value) && (is_value || read_stack(&callee, *value, value)))
			state->known |= 1ULL << number;
	}
	int stack_pointer = rules->architecture->stack_pointer;
	if (!(rules->changed >> stack_pointer & 1))
		state->values[stack_pointer] = state->frame_address;
	return state->known >> rules->return_register & 1;
}

static bool sampled_register(const struct sample_detail *detail, unsigned number, uint64_t *out)
{
	if (!(detail->register_mask >> number & 1))
		return false;
	*out = detail->registers.items[__builtin_popcountll(detail->register_mask & ((1ULL << number) - 1))];
	return true;
}

static struct mapped_address user_frame(const struct unwinder *unwinder, const struct sample *sample,
					struct runtime_address address)
{
	struct mapped_address at = { .address = address, .map = IN_PROCESS };
	return (struct mapped_address){ .address = address,
					.map = map_holding(unwinder->spaces, at, sample->pid, sample->time) };
}

/* `is_exact` is for the address at which a signal came. */
static struct mapped_address caller_frame(const struct unwinder *unwinder, const struct sample *sample,
					  uint64_t return_address, bool is_exact)
{
	struct mapped_address at = { .address = { is_exact ? return_address : inside_call(return_address) },
				     .map = IN_PROCESS };
	return caller_with_map(unwinder->spaces, at, sample, unwinder->signature_bits);
}

/* Where the user's frames start. */
static size_t count_kernel_frames(const struct unwinder *unwinder, const struct call_stack *stack)
{
	const struct maps *maps = &unwinder->sources->reader->maps;
	size_t count = 0;
	while (count < stack->count && map_is_in_kernel(maps, stack->items[count].map))
		count++;
	return count;
}

static void add_leaf_caller(struct unwinder *unwinder, const struct sample *sample, const struct sample_detail *detail,
			    struct call_stack *stack)
{
	size_t leaf = count_kernel_frames(unwinder, stack);
	const struct rules *rules = leaf < stack->count ? rules_at(unwinder, sample, stack->items[leaf]) : NULL;
	uint64_t link;
	if (!rules || rules->architecture->machine != EM_AARCH64 ||
	    (rules->changed | rules->lost) >> AARCH64_LINK & 1 || !sampled_register(detail, AARCH64_LINK, &link))
		return;
	struct mapped_address caller = caller_frame(unwinder, sample, link, false);
	if (leaf + 1 < stack->count && stack->items[leaf + 1].address.value == caller.address.value)
		return;
	vector_add(stack);
	memmove(stack->items + leaf + 2, stack->items + leaf + 1, (stack->count - leaf - 2) * sizeof caller);
	stack->items[leaf + 1] = caller;
}

/* In the kernel, the sample's address does not say which machine's registers these are, so each is tried. */
static const struct rules *find_start(struct unwinder *unwinder, const struct sample *sample,
				      const struct sample_detail *detail, struct mapped_address *start)
{
	for (size_t i = 0; i < COUNT_OF(architectures); i++) {
		struct runtime_address address;
		if (!sampled_register(detail, architectures[i].program_counter, &address.value))
			continue;
		*start = user_frame(unwinder, sample, address);
		const struct rules *rules = rules_at(unwinder, sample, *start);
		if (rules && rules->architecture == &architectures[i])
			return rules;
	}
	return NULL;
}

bool unwind_sample(struct unwinder *unwinder, const struct sample *sample, const struct sample_detail *detail,
		   struct call_stack *stack)
{
	if (!detail->stack.size) {
		add_leaf_caller(unwinder, sample, detail, stack);
		return true;
	}
	struct mapped_address at;
	const struct rules *rules = find_start(unwinder, sample, detail, &at);
	if (!rules)
		return false;
	const struct architecture *architecture = rules->architecture;
	struct state state = { .stack = detail->stack,
			       .word_size = architecture->word_size,
			       .swap = unwinder->sources->reader->records.range.swap };
	for (unsigned number = 0; number < architecture->count; number++)
		if (sampled_register(detail, architecture->of_dwarf[1] ? architecture->of_dwarf[number] : number,
				     &state.values[number]))
			state.known |= 1ULL << number;
	state.stack_start = state.values[architecture->stack_pointer];

	stack->count = MAX(count_kernel_frames(unwinder, stack), (size_t)1);
	if (sample->mode != MODE_USER)
		vector_push(stack, at);
	size_t own = stack->count;
	while (rules && rules->architecture == architecture && stack->count < DEEPEST_STACK) {
		uint64_t stack_pointer = state.values[architecture->stack_pointer];
		struct runtime_address callee = at.address;
		if (!step(rules, &state))
			break;
		at = caller_frame(unwinder, sample, state.values[rules->return_register], rules->is_signal);
		if (at.map == NO_MAP ||
		    (at.address.value == callee.value && state.values[architecture->stack_pointer] == stack_pointer))
			break;
		vector_push(stack, at);
		rules = rules_at(unwinder, sample, at);
	}
	return stack->count > own;
}

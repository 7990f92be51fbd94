#include "resolver/references/walk.h"

/* Bounds the memory that a giant function takes. The code behind a path that is dropped is still visited. */
enum { MOST_STATES = 20000 };
/* A mark from FIRST_INDIRECT_JUMP on is that plus an index into at_indirect_jumps. */
enum { UNSEEN, SEEN, FIRST_INDIRECT_JUMP };

static void mark(struct walk *walk, uint64_t start, uint64_t end, uint32_t value)
{
	for (uint64_t at = start; at < MIN(end, walk->scan->code->bytes.size); at += 2)
		walk->marks[at / 2] = value;
}

static bool is_unseen(const struct walk *walk, uint64_t offset)
{
	return offset < walk->scan->code->bytes.size && walk->marks[offset / 2] == UNSEEN;
}

/* The target is taken at once, so that no path runs into it from a call that never returns. */
void walk_jump(struct walk *walk, size_t offset, uint32_t mask, uint64_t target)
{
	scan_add(walk->scan, offset, mask, FIELD_BRANCH, target);
	uint64_t into = target - walk->scan->address;
	if (!is_unseen(walk, into) || walk->paths.count == MOST_STATES)
		return;
	mark(walk, into, into + 1, SEEN);
	vector_push(&walk->paths, { .offset = (size_t)into, .state = walk->state });
}

void walk_literal(struct walk *walk, size_t offset, uint32_t mask, uint64_t target, size_t size)
{
	scan_add(walk->scan, offset, mask, FIELD_ADDRESS, target);
	mark(walk, target - walk->scan->address, target - walk->scan->address + size, SEEN);
}

static uint32_t slot_key(unsigned base, int64_t distance)
{
	return (uint32_t)distance * WALK_REGISTERS + base;
}

static size_t find_slot(const struct walk *walk, uint32_t key)
{
	size_t slot = 0;
	while (slot < walk->slot_count && walk->slot_keys[slot] != key)
		slot++;
	return slot;
}

void walk_spill(struct walk *walk, unsigned base, int64_t distance, uint32_t value)
{
	size_t slot = find_slot(walk, slot_key(base, distance));
	if (value && slot == walk->slot_count && slot < WALK_SLOTS)
		walk->slot_keys[walk->slot_count++] = slot_key(base, distance);
	if (slot < walk->slot_count)
		walk->state.held[WALK_REGISTERS + slot] = value;
}

uint32_t walk_reload(const struct walk *walk, unsigned base, int64_t distance)
{
	size_t slot = find_slot(walk, slot_key(base, distance));
	return slot < walk->slot_count ? walk->state.held[WALK_REGISTERS + slot] : 0;
}

static void follow_path(struct walk *walk, size_t offset, step_function *take_step)
{
	struct step step;
	do {
		walk->marks[offset / 2] = SEEN;
		step = take_step(walk, offset);
		mark(walk, offset, offset + step.size, SEEN);
		if (step.end == STEP_INDIRECT && walk->at_indirect_jumps.count < MOST_STATES) {
			walk->marks[offset / 2] = FIRST_INDIRECT_JUMP + (uint32_t)walk->at_indirect_jumps.count;
			vector_push(&walk->at_indirect_jumps, walk->state);
		}
		offset += step.size;
	} while (step.end == STEP_GOES_ON && is_unseen(walk, offset));
}

static void follow_all_paths(struct walk *walk, size_t offset, step_function *step)
{
	follow_path(walk, offset, step);
	for (size_t next = 0; next < walk->paths.count; next++) {
		walk->state = walk->paths.items[next].state;
		follow_path(walk, walk->paths.items[next].offset, step);
	}
	walk->paths.count = 0;
}

void walk_function(struct field_scan *scan, enum code_mode mode, step_function *step)
{
	const struct code *code = scan->code;
	struct walk walk = { .scan = scan, .marks = xcalloc(code->bytes.size / 2 + 1, sizeof *walk.marks) };
	vector_add(&walk.values);
	vector_for_each(range, &code->ranges)
		if (range->mode != mode)
			mark(&walk, range->offset, range_end(code, range), SEEN);

	/* Code that no direct jump leads to is taken for a case of the nearest switch before it. */
	size_t nearest = 0, unit = mode == CODE_THUMB || mode == CODE_RISCV64 ? 2 : 4;
	for (size_t at = 0; at < code->bytes.size; at += unit) {
		if (walk.marks[at / 2] == UNSEEN) {
			walk.state = walk.at_indirect_jumps.count ? walk.at_indirect_jumps.items[nearest]
								  : (struct walk_state){ 0 };
			follow_all_paths(&walk, at, step);
		}
		if (walk.marks[at / 2] >= FIRST_INDIRECT_JUMP)
			nearest = walk.marks[at / 2] - FIRST_INDIRECT_JUMP;
	}
	free(walk.marks);
	vector_clear(&walk.values);
	vector_clear(&walk.paths);
	vector_clear(&walk.at_indirect_jumps);
}

#include "resolver/jump_tables.h"

#include <endian.h>

#include "base/text.h"
#include "resolver/function_code.h"

enum { MOST_TABLES = 1000, MOST_JUMPS = 100000 };

struct function {
	struct image *image;
	const struct symbol *symbol;
	const struct code *code;
	struct jump_tables *tables;
};

/* gcc moves rare cases to a part of their own, named NAME.cold. */
static size_t length_without_cold(const char *name)
{
	const char *cold = strstr(name, ".cold");
	return cold ? (size_t)(cold - name) : strlen(name);
}

bool jump_table_case(struct image *image, const struct symbol *symbol, const struct jump_table *table, size_t index,
		     struct code_place *out)
{
	struct bytes bytes =
		elf_bytes_at(image->binary, (struct elf_address){ table->address + index * table->entry_size });
	uint64_t entry = 0;
	if (index >= table->most_entries || bytes.size < table->entry_size)
		return false;
	memcpy(&entry, bytes.data, table->entry_size);
	entry = le64toh(entry);
	if (table->is_signed)
		entry = (uint64_t)sign_extend((uint32_t)entry, (int)table->entry_size * 8);
	struct elf_address target = { table->base + (entry << table->shift) };
	/* clang puts a case that cannot happen at the function's end. */
	if (elf_address_distance(symbol->address, target) <= symbol->size) {
		*out = (struct code_place){ .kind = PLACE_INSIDE,
					    .distance = elf_address_distance(symbol->address, target) };
		return true;
	}
	struct symbol part;
	size_t length = length_without_cold(symbol->name);
	if (!image_find(image, target, &part) || length_without_cold(part.name) != length ||
	    memcmp(part.name, symbol->name, length) != 0 || text_equal(part.name, symbol->name))
		return false;
	*out = (struct code_place){ .kind = PLACE_NAMED,
				    .raw_name = part.name,
				    .distance = elf_address_distance(part.address, target) };
	return true;
}

static void add_table(const struct function *function, size_t jump, struct jump_table table)
{
	table.jump = jump;
	vector_push(function->tables, table);
}

static uint32_t word_at(const struct code *code, size_t offset)
{
	return le32toh(load_u32(code->bytes.data + offset, false));
}

/* An instruction that puts a table's address into a register. */
struct table_load {
	size_t offset;
	unsigned base_register;
	uint64_t table;
};
struct table_loads VECTOR_OF(struct table_load);

/* The nearest before the jump, since it may have been moved out of a loop. Or else the first behind it. */
static const struct table_load *load_for(const struct table_loads *loads, unsigned base_register, size_t jump)
{
	const struct table_load *best = NULL;
	vector_for_each(load, loads)
		if (load->base_register == base_register && (!best || load->offset < jump))
			best = load;
	return best;
}

struct jump_table jump_table_relative(uint64_t address)
{
	return (struct jump_table){
		.address = address, .base = address, .entry_size = 4, .most_entries = SIZE_MAX, .is_signed = true
	};
}

/* lea TABLE(%rip), %base */
static void find_x86_loads(const struct function *function, struct table_loads *loads)
{
	const struct code *code = function->code;
	for (size_t at = 0; at + 7 <= code->bytes.size && loads->count < MOST_TABLES; at++) {
		uint32_t word = word_at(code, at);
		if ((word & 0xc7fffb) != 0x058d48)
			continue;
		struct jump_table table = jump_table_relative(function->symbol->address.value + at + 7 +
							      (uint64_t)sign_extend(word_at(code, at + 3), 32));
		struct code_place first;
		if (jump_table_case(function->image, function->symbol, &table, 0, &first))
			vector_push(loads, { at, (word >> 19 & 7) | (word & 4) << 1, table.address });
	}
}

/* movslq (%base,%index,4), %to; add %base, %to; jmp *%to */
static void add_x86_relative(const struct function *function, const struct table_loads *loads, size_t at)
{
	enum { FURTHEST_JUMP = 48 };
	const struct code *code = function->code;
	uint32_t word = word_at(code, at);
	const struct table_load *load = load_for(loads, (word >> 24 & 7) | (word & 1) << 3, at);
	if (!load)
		return;
	struct jump_table table = jump_table_relative(load->table);
	vector_for_each(other, loads)
		if (other->table > table.address)
			table.most_entries = MIN(table.most_entries, (size_t)(other->table - table.address) / 4);
	for (size_t jump = at + 4; jump + 2 <= MIN(code->bytes.size, at + FURTHEST_JUMP); jump++) {
		if (code->bytes.data[jump] == 0xff && (code->bytes.data[jump + 1] & 0xf8) == 0xe0) {
			add_table(function, jump, table);
			return;
		}
	}
}

/* jmp *TABLE(,%index,8), or 4 on i386, in a program at fixed addresses. */
static void find_x86_absolute(const struct function *function, size_t entry_size, struct table_loads *jumps)
{
	const struct code *code = function->code;
	uint32_t wanted = entry_size == 8 ? 0xc524ff : 0x8524ff;
	for (size_t at = 0; at + 7 <= code->bytes.size && jumps->count < MOST_TABLES; at++)
		if ((word_at(code, at) & 0xc7ffff) == wanted)
			vector_push(jumps, { .offset = at, .table = word_at(code, at + 3) });
}

static void add_x86_absolute(const struct function *function, size_t entry_size)
{
	AUTO_VECTOR struct table_loads jumps = { 0 };
	find_x86_absolute(function, entry_size, &jumps);
	vector_for_each(jump, &jumps) {
		struct jump_table table = { .address = jump->table,
					    .entry_size = entry_size,
					    .most_entries = SIZE_MAX };
		vector_for_each(other, &jumps)
			if (other->table > table.address)
				table.most_entries =
					MIN(table.most_entries, (size_t)(other->table - table.address) / entry_size);
		add_table(function, jump->offset, table);
	}
}

static void read_x86_64(const struct function *function)
{
	AUTO_VECTOR struct table_loads loads = { 0 };
	find_x86_loads(function, &loads);
	size_t tables = 0;
	for (size_t at = 0; loads.count && at + 4 <= function->code->bytes.size && tables < MOST_TABLES; at++) {
		if ((word_at(function->code, at) & 0xc087fff8) == 0x80046348) {
			add_x86_relative(function, &loads, at);
			tables++;
		}
	}
}

enum { AARCH64_SEQUENCE = 12 * 4 };

/* adrp base, PAGE; add base, base, #OFFSET */
static void find_aarch64_loads(const struct function *function, struct table_loads *loads)
{
	uint64_t pages[32];
	memset(pages, 0xff, sizeof pages);
	for (size_t at = 0; at + 4 <= function->code->bytes.size; at += 4) {
		uint32_t word = word_at(function->code, at);
		if ((word & 0x9f000000) == 0x90000000)
			pages[word & 31] =
				((function->symbol->address.value + at) & ~0xfffULL) +
				(uint64_t)sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21) * 4096;
		else if ((word & 0xffc00000) == 0x91000000 && pages[word >> 5 & 31] != UINT64_MAX)
			vector_push(loads, { at, word & 31, pages[word >> 5 & 31] + (word >> 10 & 0xfff) });
	}
}

/* A byte is always a likely entry, so the count comes from "cmp index, #LAST" before a b.hi past the jump, or a b.ls to
 * it. */
static size_t aarch64_entry_count(const struct code *code, size_t jump)
{
	enum { HIGHER = 8, LOWER_OR_SAME = 9 };
	size_t count = 0, nearest = AARCH64_SEQUENCE, last = SIZE_MAX;
	for (size_t at = 0; at + 4 <= code->bytes.size; at += 4) {
		uint32_t word = word_at(code, at);
		if ((word & 0x7fc0001f) == 0x7100001f)
			last = word >> 10 & 0xfff;
		if ((word & 0xff000010) != 0x54000000 || ((word & 15) != HIGHER && (word & 15) != LOWER_OR_SAME))
			continue;
		size_t in_range = (word & 15) == HIGHER ? at + 4 : at + (size_t)sign_extend(word >> 5, 19) * 4;
		if (jump - in_range < nearest) {
			nearest = jump - in_range;
			count = last + 1;
		}
	}
	return count;
}

/* adr label, FIRST; ldrb entry, [base, index]; add to, label, entry, lsl #2; br to. gcc's add extends the sign. */
static void add_aarch64(const struct function *function, const struct table_loads *loads, size_t jump)
{
	const struct code *code = function->code;
	struct jump_table table = { 0 };
	const struct table_load *load = NULL;
	bool has_sum = false;
	for (size_t at = jump; at >= 4 && jump - at < AARCH64_SEQUENCE && !(load && table.base);) {
		uint32_t word = word_at(code, at -= 4);
		if (!has_sum && word >> 24 == 0x8b && (word & 31) == (word_at(code, jump) >> 5 & 31)) {
			bool is_extended = word >> 21 & 1;
			has_sum = true;
			table.shift = word >> 10 & 7;
			table.is_signed = is_extended && word >> 15 & 1;
		} else if (has_sum && !table.base && (word & 0x9f000000) == 0x10000000) {
			table.base = function->symbol->address.value + at +
				     (uint64_t)sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
		} else if (has_sum && !load && (word & 0x3f200c00) == 0x38200800 && word >> 30 < 3 && word >> 22 & 3) {
			load = load_for(loads, word >> 5 & 31, at);
			table.entry_size = (size_t)1 << (word >> 30);
			table.is_signed |= word >> 23 & 1;
		}
	}
	if (!load || !table.base)
		return;
	table.address = load->table;
	table.most_entries = aarch64_entry_count(code, jump);
	add_table(function, jump, table);
}

static void read_aarch64(const struct function *function)
{
	/* Each jump takes a pass over the code. */
	enum { MOST_BYTES_SEARCHED = 64 << 20 };
	const struct code *code = function->code;
	AUTO_VECTOR struct table_loads loads = { 0 };
	size_t searched = 0;
	for (size_t at = 0; at + 4 <= code->bytes.size && searched < MOST_BYTES_SEARCHED; at += 4) {
		if ((word_at(code, at) & 0xfffffc1f) != 0xd61f0000)
			continue;
		if (!searched)
			find_aarch64_loads(function, &loads);
		add_aarch64(function, &loads, at);
		searched += code->bytes.size;
	}
}

void jump_tables_find(struct image *image, const struct symbol *symbol, const struct code *code,
		      struct jump_tables *out)
{
	const struct function function = { .image = image, .symbol = symbol, .code = code, .tables = out };
	uint16_t machine = image->binary->header.e_machine;
	if (machine == EM_X86_64)
		read_x86_64(&function);
	if (machine == EM_AARCH64)
		read_aarch64(&function);
	if ((machine == EM_X86_64 || machine == EM_386) && image->binary->header.e_type == ET_EXEC)
		add_x86_absolute(&function, machine == EM_386 ? 4 : 8);
}

static void add_jumps(struct image *image, const struct symbol *symbol, const struct jump_table *table,
		      struct code *code)
{
	struct code_place target, previous = { 0 };
	for (size_t i = 0; i < MOST_JUMPS - code->jumps.count && jump_table_case(image, symbol, table, i, &target);
	     i++, previous = target)
		if (target.kind == PLACE_INSIDE && target.distance < code->bytes.size &&
		    (previous.kind != PLACE_INSIDE || previous.distance != target.distance))
			vector_push(&code->jumps, { .offset = table->jump, .target = target.distance });
}

static int compare_jumps(const void *left, const void *right)
{
	const struct code_jump *a = left, *b = right;
	return COMPARE(a->offset, b->offset) ?: COMPARE(a->target, b->target);
}

void jump_tables_read(struct image *image, const struct symbol *symbol, struct code *code)
{
	AUTO_VECTOR struct jump_tables tables = { 0 };
	jump_tables_find(image, symbol, code, &tables);
	vector_for_each(table, &tables)
		add_jumps(image, symbol, table, code);
	vector_sort(&code->jumps, compare_jumps);
}

#include "resolver/references/fields.h"

#include "base/radix.h"
#include "resolver/references/scan.h"

/* No program is linked below this. */
enum { LOWEST_ADDRESS = 0x1000 };
/* How far below a program the address of "table[year - 2000]" may lie. */
enum { BEFORE_PROGRAM = 0x8000 };

struct address_field *scan_add_number(struct field_scan *scan, size_t offset, uint32_t mask, uint64_t number)
{
	if (!scan->code->fixed_end || number < LOWEST_ADDRESS)
		return NULL;
	struct address_field *field = vector_add(scan->fields);
	*field = (struct address_field){
		.offset = (uint32_t)offset, .mask = mask, .target = number, .number = number, .doubt = ADDRESS_OR_NUMBER
	};
	return field;
}

static void scan_data(struct field_scan *scan, size_t start, size_t end)
{
	for (size_t at = start + -(scan->address + start) % 4; at + 4 <= end; at += 4)
		scan_add_number(scan, at, UINT32_MAX, scan_word(scan, at));
}

static uint64_t order_of(const void *item)
{
	const struct address_field *field = item;
	return (uint64_t)field->offset << 1 | (field->doubt != SURE_ADDRESS);
}

static void finish(const struct field_scan *scan)
{
	struct address_fields *fields = scan->fields;
	vector_sort_by(fields, order_of);
	size_t kept = 0;
	vector_for_each(field, fields) {
		if (kept && fields->items[kept - 1].offset == field->offset)
			continue;
		uint64_t into = field->target - scan->address;
		if (field->target && into < scan->code->bytes.size)
			field->place = (struct code_place){ .kind = PLACE_INSIDE, .distance = into };
		if (address_field_is_far(field, scan->code))
			field->place.kind = PLACE_NUMBER;
		fields->items[kept++] = *field;
	}
	fields->count = kept;
}

bool address_fields_find(const struct code *code, uint64_t address, struct address_fields *out)
{
	struct field_scan scan = { .code = code, .address = address, .fields = out };
	bool has[CODE_MODE_COUNT] = { false }, is_whole = true;
	vector_for_each(range, &code->ranges) {
		has[range->mode] = true;
		if (range->mode == CODE_X86_64 || range->mode == CODE_I386)
			is_whole &= scan_x86(&scan, range->mode, (size_t)range->offset, range_end(code, range));
		else if (range->mode == CODE_DATA)
			scan_data(&scan, (size_t)range->offset, range_end(code, range));
	}
	if (has[CODE_AARCH64])
		scan_aarch64(&scan);
	if (has[CODE_ARM])
		scan_arm(&scan, CODE_ARM);
	if (has[CODE_THUMB])
		scan_arm(&scan, CODE_THUMB);
	if (has[CODE_RISCV64])
		scan_riscv(&scan);
	finish(&scan);
	/* Code of an unknown machine is all data. */
	return is_whole && code->ranges.count > has[CODE_DATA];
}

void address_fields_set_places(const struct code *code, struct address_fields *fields)
{
	size_t next = 0;
	vector_for_each(field, fields) {
		while (next < code->references.count && code->references.items[next].offset < field->offset)
			next++;
		if (next < code->references.count && code->references.items[next].offset == field->offset)
			field->place = code->references.items[next].place;
	}
}

void address_field_clear(const struct address_field *field, uint8_t *copy, size_t start, size_t size)
{
	for (size_t byte = 0; byte < 4; byte++)
		if (field->offset + byte - start < size)
			copy[field->offset + byte - start] &= (uint8_t)(~field->mask >> 8 * byte);
}

bool number_is_near_program(uint64_t number, const struct code *code)
{
	uint64_t reach = UINT64_MAX >> __builtin_clzll((code->fixed_end - code->fixed_start) | 0xfffff);
	return number - code->fixed_start <= reach;
}

bool address_field_is_far(const struct address_field *field, const struct code *code)
{
	return field->doubt == ADDRESS_OR_NUMBER && !number_is_near_program(field->number, code) &&
	       !(field->access == ACCESS_INDEXED && code->fixed_start - field->number < BEFORE_PROGRAM);
}

bool number_is_round(uint64_t number)
{
	/* A compiler turns "i < n" into "i <= n - 1", and "i <= n" into "i != n + 1". */
	return number > 2 && ((number + 1) % 10000 <= 2 || (number + 1) % 0x10000 <= 1);
}

/* Seeds: tests/fixtures/seeds/?*.elf */
#include "model/source/parts.h"
#include "resolver/references/fields.h"
#include "tests/fuzz/fuzz.h"

static void find_fields(const uint8_t *data, size_t size)
{
	AUTO_CODE code = { .bytes = { data + 2, size - 2 },
			   .fixed_start = 0x10000,
			   .fixed_end = data[0] & 128 ? 0xfffff : 0 };
	vector_push(&code.ranges, { .mode = (enum code_mode)(data[0] % CODE_MODE_COUNT) });
	if (data[1] && data[1] < code.bytes.size)
		vector_push(&code.ranges, { .offset = data[1], .mode = (enum code_mode)(data[1] % CODE_MODE_COUNT) });
	AUTO_VECTOR struct address_fields fields = { 0 };
	address_fields_find(&code, 0x10000, &fields);
	vector_for_each(field, &fields)
		if (field->offset >= code.bytes.size)
			abort();
}

static void divide(struct bytes packed)
{
	struct cost cost = { 1, 1 };
	struct profile_hit hits[] = { { .address = 0, .costs = &cost }, { .address = 9, .costs = &cost } };
	struct profile_symbol symbol = {
		.name = "f", .raw_name = "f", .hits = hits, .hit_count = COUNT_OF(hits), .code = packed
	};
	struct event_sum event[SIDES] = { { .count = 1 }, { .count = 1 } };
	AUTO_SOURCE_MAP map = { 0 };
	SCOPED(error) err = source_map_add(&map, BEFORE, &symbol, 0) ?: source_map_add(&map, AFTER, &symbol, 0);
	if (err)
		return;
	source_map_finish(&map);
	struct part_request request = { .map = &map, .name = "f", .event = event };
	AUTO_PARTS callees = { 0 };
	AUTO_PARTS lines = { 0 };
	parts_by_inline(&request, &callees);
	parts_by_line(&request, &lines);
}

/* As a function's machine code, and as its packed form. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > 2)
		find_fields(data, size);
	divide((struct bytes){ data, size });
	return 0;
}

#include "resolver/annotation.h"

#include "resolver/alignment.h"

static json_t *address_json(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

static json_t *instruction_json(const struct instruction *instruction, size_t event)
{
	if (!instruction)
		return json_null();
	return json_pack("{so so sb so so so so so}", "address", address_json(instruction->address), "text",
			 json_text(instruction->text), "data", instruction->is_data, "target",
			 instruction->has_target ? address_json(instruction->target) : json_null(), "file",
			 json_text(instruction->file), "line",
			 instruction->line ? json_integer(instruction->line) : json_null(), "samples",
			 json_u64(instruction->costs[event].samples), "period",
			 json_u64(instruction->costs[event].period));
}

static json_t *side_json(struct profile_pick pick, const struct listing *listing)
{
	const struct profile_symbol *symbol = pick.symbol;
	if (!symbol)
		return json_null();
	return json_pack("{so so so so so so so so}", "binary",
			 json_text(pick.profile->binaries.items[symbol->binary].path), "name", json_text(symbol->name),
			 "raw_name", json_text(symbol->raw_name), "address", address_json(symbol->address), "size",
			 json_u64(symbol->size), "samples", json_u64(symbol->costs[pick.event].samples), "period",
			 json_u64(symbol->costs[pick.event].period), "note", json_text(listing->note));
}

static const char *change_of(const struct aligned_row *row)
{
	return row->same ? "same" : !row->before ? "added" : !row->after ? "removed" : "changed";
}

static void side_by_side(const struct listing *before, const struct listing *after, struct aligned_rows *out)
{
	size_t height = before ? before->instructions.count : 0, width = after ? after->instructions.count : 0;
	for (size_t i = 0; i < MAX(height, width); i++)
		vector_push(out, { i < height ? &before->instructions.items[i] : NULL,
				   i < width ? &after->instructions.items[i] : NULL });
}

struct error *annotation_json(struct profile_pick before, struct profile_pick after, json_t **out)
{
	SCOPED(listing) earlier = NULL;
	SCOPED(listing) later = NULL;
	if (before.symbol)
		TRY(listing_new(before.profile, before.symbol, &earlier));
	if (after.symbol)
		TRY(listing_new(after.profile, after.symbol, &later));

	AUTO_VECTOR struct aligned_rows aligned = { 0 };
	bool compared = earlier && later && !earlier->note && !later->note, same = true;
	(compared ? listings_align : side_by_side)(earlier, later, &aligned);
	json_t *rows = json_array(), *events = json_array();
	vector_for_each(row, &aligned) {
		same &= row->same;
		json_push(rows, json_pack("{ss? so so}", "change", compared ? change_of(row) : NULL, "before",
					  instruction_json(row->before, before.event), "after",
					  instruction_json(row->after, after.event)));
	}
	struct profile_pick lead = after.symbol ? after : before;
	vector_for_each(event, &lead.profile->events)
		json_push(events, json_text(event->name));
	*out = json_pack("{so so so so so so so}", "name", json_text(lead.symbol->name), "event",
			 json_text(lead.profile->events.items[lead.event].name), "events", events, "before",
			 side_json(before, earlier), "after", side_json(after, later), "same_code",
			 compared ? json_boolean(same) : json_null(), "rows", rows);
	return NULL;
}

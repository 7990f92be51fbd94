/* division_json.c: writes the JSON that views/annotation/division.h describes. */
#include "base/json_stream.h"
#include "views/annotation/annotation_json.h"
#include "views/annotation/division.h"
#include "views/profile_json.h"

static const char *const side_keys[] = { [BEFORE] = "before", [AFTER] = "after" };

static void write_sides(const struct division *division, uint64_t before, uint64_t after, struct buffer *out)
{
	if (division->has_side[BEFORE])
		profile_json_write_count(out, side_keys[BEFORE], before);
	else
		stream_value(out, side_keys[BEFORE], NULL);
	profile_json_write_count(out, side_keys[AFTER], after);
}

static void write_part(const struct division *division, const struct part *part, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", part->name);
	stream_text(out, "earlier_name", part->earlier_name);
	write_sides(division, part->own[BEFORE].period, part->own[AFTER].period, out);
	if (division_knows_both(division))
		stream_number(out, "difference", part_change(part->own));
	else
		stream_value(out, "difference", NULL);
	stream_text(out, "verdict",
		    division->change && !part->folded ? verdict_name(division_verdict(division, part)) : NULL);
	stream_text(out, "only",
		    !division_knows_both(division) || part->present[BEFORE] == part->present[AFTER]
			    ? NULL
			    : side_keys[part->present[AFTER] ? AFTER : BEFORE]);
	if (part->folded)
		profile_json_write_count(out, "folded", part->folded);
	stream_open(out, "samples", '{');
	write_sides(division, part->own[BEFORE].samples, part->own[AFTER].samples, out);
	stream_close(out, '}');
	stream_open(out, "inclusive", '{');
	write_sides(division, part->whole[BEFORE].period, part->whole[AFTER].period, out);
	stream_close(out, '}');
	stream_text(out, "file", part->path);
	if (part->path)
		stream_integer(out, "line", part->line);
	else
		stream_value(out, "line", NULL);
	if (part->source)
		stream_text(out, "source", part->source);
	stream_close(out, '}');
}

void division_write(const struct division *division, struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "name", division->name);
	stream_text(out, "binary", division->function->binary);
	annotation_write_event(out, division->event_name);
	stream_open(out, "events", '[');
	vector_for_each(event, &division->pairing.profiles[AFTER]->events)
		stream_text(out, NULL, event->name);
	stream_close(out, ']');
	stream_text(out, "by", division_kind_names[division->kind]);
	stream_texts(out, "notes", division->notes.items, division->notes.count);
	for (enum side side = BEFORE; side < SIDES; side++) {
		if (division->is_unknown[side])
			stream_text(out, "unknown", side_keys[side]);
		if (!division->has_side[side]) {
			stream_value(out, side_keys[side], NULL);
			continue;
		}
		stream_open(out, side_keys[side], '{');
		profile_json_write_cost(out, division->total[side]);
		stream_close(out, '}');
	}
	stream_open(out, "parts", '[');
	vector_for_each(part, &division->parts.list)
		write_part(division, part, out);
	stream_close(out, ']');
	stream_close(out, '}');
}

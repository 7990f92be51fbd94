/* annotation_json.c: writes the JSON that resolver/disasm/annotation.h describes. */
#include "views/annotation/annotation_json.h"

#include <stdio.h>

#include "base/json_stream.h"
#include "model/identity.h"
#include "views/profile_json.h"

void annotation_write_address(struct buffer *out, const char *key, uint64_t address)
{
	char text[sizeof "0x" + 16];
	snprintf(text, sizeof text, "0x%" PRIx64, address);
	stream_text(out, key, text);
}

void annotation_write_event(struct buffer *out, const char *name)
{
	stream_text(out, "event", name);
	if (event_unit(name))
		stream_text(out, "unit", event_unit(name));
}

void annotation_write_instruction(struct buffer *out, const struct instruction *instruction, size_t event)
{
	annotation_write_address(out, "address", instruction->address);
	stream_text(out, "text", instruction->text);
	stream_bool(out, "data", instruction->is_data);
	if (instruction->has_target)
		annotation_write_address(out, "target", instruction->target);
	else
		stream_value(out, "target", NULL);
	stream_text(out, "file", instruction->file);
	if (instruction->line)
		stream_integer(out, "line", instruction->line);
	else
		stream_value(out, "line", NULL);
	if (instruction->source)
		stream_text(out, "source", instruction->source);
	profile_json_write_cost(out, instruction->costs[event]);
	if (instruction->omitted)
		profile_json_write_count(out, "omitted", instruction->omitted);
	if (instruction->is_marked)
		stream_bool(out, "marked", true);
}

static void write_instruction(struct buffer *out, const char *key, const struct instruction *instruction, size_t event)
{
	if (!instruction) {
		stream_value(out, key, NULL);
		return;
	}
	stream_open(out, key, '{');
	annotation_write_instruction(out, instruction, event);
	stream_close(out, '}');
}

void annotation_write_version(struct buffer *out, const char *key, const struct annotated_version *version)
{
	const struct profile_symbol *symbol = version->pick.symbol;
	if (!symbol) {
		stream_value(out, key, NULL);
		return;
	}
	const char *note = version->listing->note;
	AUTO_FREE char *both = note && version->omission_note ? xasprintf("%s %s", note, version->omission_note) : NULL;
	stream_open(out, key, '{');
	stream_text(out, "binary", version->pick.profile->binaries.items[symbol->binary].path);
	stream_text(out, "name", symbol->name);
	stream_text(out, "raw_name", symbol->raw_name);
	annotation_write_address(out, "address", symbol->address);
	profile_json_write_count(out, "size", symbol->size);
	profile_json_write_cost(out, symbol->costs[version->pick.event]);
	stream_text(out, "note", both ?: note ?: version->omission_note);
	if (version->has_marks) {
		stream_open(out, "marked", '{');
		profile_json_write_count(out, "instructions", version->marked_count);
		profile_json_write_cost(out, version->marked_cost);
		stream_close(out, '}');
	}
	if (version->omission_note) {
		stream_open(out, "omitted", '{');
		profile_json_write_count(out, "bytes", version->omitted_bytes);
		profile_json_write_cost(out, version->omitted_cost);
		stream_close(out, '}');
	}
	stream_close(out, '}');
}

void annotation_write(const struct annotation *annotation, struct buffer *out)
{
	static const char *const changes[] = { [CHANGE_NONE] = "same",
					       [CHANGE_CHANGED] = "changed",
					       [CHANGE_ADDED] = "added",
					       [CHANGE_REMOVED] = "removed" };
	struct profile_pick latest = annotation_latest(annotation)->pick;
	stream_open(out, NULL, '{');
	stream_text(out, "name", latest.symbol->name);
	annotation_write_event(out, latest.profile->events.items[latest.event].name);
	stream_open(out, "events", '[');
	vector_for_each(event, &latest.profile->events)
		stream_text(out, NULL, event->name);
	stream_close(out, ']');
	annotation_write_version(out, "before", &annotation->before);
	annotation_write_version(out, "after", &annotation->after);
	stream_value(out, "same_code",
		     annotation->change == CHANGE_UNKNOWN ? NULL : json_boolean(annotation->change == CHANGE_NONE));
	stream_open(out, "rows", '[');
	vector_for_each(row, &annotation->rows) {
		stream_open(out, NULL, '{');
		stream_text(out, "change", changes[row->change]);
		if (row->folded)
			profile_json_write_count(out, "folded", row->folded);
		write_instruction(out, "before", row->before, annotation->before.pick.event);
		write_instruction(out, "after", row->after, annotation->after.pick.event);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_close(out, '}');
}

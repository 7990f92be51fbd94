#include "views/profile_json.h"

#include <math.h>

#include "base/json_stream.h"
#include "model/identity.h"
#include "model/remedies.h"
#include "model/warnings.h"

void profile_json_write_count(struct buffer *out, const char *key, uint64_t value)
{
	if (value <= INT64_MAX)
		stream_integer(out, key, (int64_t)value);
	else
		stream_number(out, key, (double)value);
}

void profile_json_write_cost(struct buffer *out, struct cost cost)
{
	profile_json_write_count(out, "samples", cost.samples);
	profile_json_write_count(out, "period", cost.period);
}

/* The event's name, under `key`, and the cost. */
static void write_cost(struct buffer *out, const char *key, const char *event, struct cost cost)
{
	stream_text(out, key, event);
	profile_json_write_cost(out, cost);
}

static const char *path_of(const struct profile *profile, uint32_t binary)
{
	return binary == NO_BINARY ? NULL : profile->binaries.items[binary].path;
}

static void write_symbol_row(const struct profile *profile, const struct profile_symbol *symbol, size_t event,
			     struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "binary", path_of(profile, symbol->binary));
	stream_text(out, "name", symbol->name);
	stream_text(out, "raw_name", symbol->raw_name);
	stream_texts(out, "aliases", symbol->aliases.items, symbol->aliases.count);
	stream_text(out, "source_file", symbol->source_file);
	stream_number(out, "size", symbol->size ? (double)symbol->size : NAN);
	write_cost(out, "event", profile->events.items[event].name, symbol->costs[event]);
	stream_close(out, '}');
}

static void write_binary_row(const struct profile *profile, const struct profile_binary *binary, size_t event,
			     struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "path", binary->path);
	stream_text(out, "build_id", binary->build_id);
	write_cost(out, "event", profile->events.items[event].name, binary->costs[event]);
	stream_close(out, '}');
}

static void write_unresolved_row(const struct profile *profile, const struct profile_unresolved *row, size_t event,
				 struct buffer *out)
{
	stream_open(out, NULL, '{');
	stream_text(out, "binary", path_of(profile, row->binary));
	stream_text(out, "build_id", row->binary == NO_BINARY ? NULL : profile->binaries.items[row->binary].build_id);
	stream_text(out, "reason", unresolved_reason_name(row->reason));
	stream_text(out, "remedy", unresolved_remedy(profile, row));
	if (unresolved_awaits_symbols(profile, row))
		stream_bool(out, "awaits_symbols", true);
	write_cost(out, "event", profile->events.items[event].name, row->costs[event]);
	stream_close(out, '}');
}

static void write_rows(const struct profile *profile, struct buffer *out)
{
	stream_open(out, "binaries", '[');
	vector_for_each(binary, &profile->binaries)
		for (size_t event = 0; event < profile->events.count; event++)
			if (!cost_is_zero(binary->costs[event]))
				write_binary_row(profile, binary, event, out);
	stream_close(out, ']');
	stream_open(out, "symbols", '[');
	vector_for_each(symbol, &profile->symbols)
		for (size_t event = 0; event < profile->events.count; event++)
			if (!cost_is_zero(symbol->costs[event]))
				write_symbol_row(profile, symbol, event, out);
	stream_close(out, ']');
	stream_open(out, "below_threshold", '[');
	vector_for_each(event, &profile->events) {
		stream_open(out, NULL, '{');
		write_cost(out, "event", event->name, event->below_threshold);
		stream_close(out, '}');
	}
	stream_close(out, ']');
	stream_open(out, "unresolved", '[');
	vector_for_each(row, &profile->unresolved)
		for (size_t event = 0; event < profile->events.count; event++)
			if (!cost_is_zero(row->costs[event]))
				write_unresolved_row(profile, row, event, out);
	stream_close(out, ']');
}

void profile_json_write(const struct profile *profile, const char *key, struct buffer *out)
{
	AUTO_ARENA arena = { 0 };
	AUTO_VECTOR struct strings warnings = { 0 };
	profile_warnings(profile, &arena, &warnings);

	stream_open(out, key, '{');
	stream_text(out, "file", profile->file);
	stream_text(out, "origin", profile_origin_name(profile->origin));
	stream_number(out, "threshold", profile->threshold);
	stream_bool(out, "incomplete", profile->incomplete);
	profile_json_write_count(out, "lost", profile->lost);
	stream_bool(out, "has_stacks", profile->calls.count || profile->has_stored_stacks);
	stream_texts(out, "warnings", warnings.items, warnings.count);
	stream_texts(out, "notes", profile->notes.items, profile->notes.count);
	stream_open(out, "events", '[');
	vector_for_each(event, &profile->events) {
		stream_open(out, NULL, '{');
		write_cost(out, "name", event->name, event->total);
		if (event_unit(event->name))
			stream_text(out, "unit", event_unit(event->name));
		stream_close(out, '}');
	}
	stream_close(out, ']');
	write_rows(profile, out);
	stream_close(out, '}');
}

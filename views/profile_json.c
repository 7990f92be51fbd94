#include "views/profile_json.h"

#include "base/json_stream.h"
#include "model/warnings.h"

void profile_json_write_count(struct buffer *out, const char *key, uint64_t value)
{
	if (value <= INT64_MAX)
		stream_integer(out, key, (int64_t)value);
	else
		stream_number(out, key, (double)value);
}

static void close_row(struct buffer *out, const char *key, const char *event, struct cost cost)
{
	stream_text(out, key, event);
	profile_json_write_count(out, "samples", cost.samples);
	profile_json_write_count(out, "period", cost.period);
	stream_close(out, '}');
}

/* Opens a row for each event in which `costs` has any, and closes it after the statement that follows. */
#define for_each_row(out, profile, costs)                                                                       \
	for (size_t event_ = 0; event_ < (profile)->events.count; event_++)                                     \
		for (bool open_ = !cost_is_zero((costs)[event_]) && (stream_open(out, NULL, '{'), true); open_; \
		     close_row(out, "event", (profile)->events.items[event_].name, (costs)[event_]), open_ = false)

static const char *path_of(const struct profile *profile, uint32_t binary)
{
	return binary == NO_BINARY ? NULL : profile->binaries.items[binary].path;
}

static void write_rows(const struct profile *profile, struct buffer *out)
{
	stream_open(out, "binaries", '[');
	vector_for_each(binary, &profile->binaries) {
		for_each_row(out, profile, binary->costs) {
			stream_text(out, "path", binary->path);
			stream_text(out, "build_id", binary->build_id);
		}
	}
	stream_close(out, ']');
	stream_open(out, "symbols", '[');
	vector_for_each(symbol, &profile->symbols) {
		for_each_row(out, profile, symbol->costs) {
			stream_text(out, "binary", path_of(profile, symbol->binary));
			stream_text(out, "name", symbol->name);
			stream_text(out, "raw_name", symbol->raw_name);
		}
	}
	stream_close(out, ']');
	stream_open(out, "below_threshold", '[');
	vector_for_each(event, &profile->events) {
		stream_open(out, NULL, '{');
		close_row(out, "event", event->name, event->below_threshold);
	}
	stream_close(out, ']');
	stream_open(out, "unresolved", '[');
	vector_for_each(row, &profile->unresolved) {
		for_each_row(out, profile, row->costs) {
			stream_text(out, "binary", path_of(profile, row->binary));
			stream_text(out, "reason", unresolved_reason_name(row->reason));
			stream_text(out, "remedy", unresolved_reason_remedy(row->reason));
		}
	}
	stream_close(out, ']');
}

static void write_sentences(struct buffer *out, const char *key, struct strings sentences)
{
	stream_open(out, key, '[');
	vector_for_each(sentence, &sentences)
		stream_text(out, NULL, *sentence);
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
	write_sentences(out, "warnings", warnings);
	write_sentences(out, "notes", profile->notes);
	stream_open(out, "events", '[');
	vector_for_each(event, &profile->events) {
		stream_open(out, NULL, '{');
		close_row(out, "name", event->name, event->total);
	}
	stream_close(out, ']');
	write_rows(profile, out);
	stream_close(out, '}');
}

json_t *profile_json(const struct profile *profile)
{
	AUTO_BUFFER text = { 0 };
	profile_json_write(profile, NULL, &text);
	return allocated(json_loadb((const char *)text.data, text.size, 0, NULL));
}

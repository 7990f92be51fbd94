#include "compare/culprit.h"

#include "base/json_stream.h"
#include "model/functions/function_label.h"

struct place place_copy(struct arena *arena, struct place place)
{
	return (struct place){ .inlined = arena_text(arena, place.inlined), .line = arena_text(arena, place.line) };
}

const char *place_text(struct arena *arena, const char *inlined, const char *line)
{
	return arena_printf(arena, "%s%s%s%s%s", inlined || line ? "," : "", inlined ? " in inlined " : "",
			    inlined ?: "", line ? " at " : "", line ?: "");
}

const char *culprit_label(struct arena *arena, const struct culprit *culprit)
{
	return function_label(arena, culprit->source_file, culprit->name, culprit->aliases);
}

void function_names_write(const char *source_file, struct aliases aliases, struct buffer *out)
{
	if (source_file)
		stream_text(out, "source_file", source_file);
	if (aliases.count)
		stream_texts(out, "aliases", aliases.items, aliases.count);
}

void function_code_write(bool is_known, bool is_same, struct place place, struct buffer *out)
{
	stream_value(out, "same_code", is_known ? json_boolean(is_same) : NULL);
	if (place.inlined)
		stream_text(out, "inlined", place.inlined);
	if (place.line)
		stream_text(out, "line", place.line);
}

void culprit_write(const struct culprit *culprit, const char *key, struct buffer *out)
{
	if (!culprit->name) {
		stream_value(out, key, NULL);
		return;
	}
	stream_open(out, key, '{');
	stream_text(out, "binary", culprit->binary);
	stream_text(out, "name", culprit->name);
	function_names_write(culprit->source_file, culprit->aliases, out);
	stream_text(out, "event", culprit->event);
	stream_number(out, "ratio", culprit->ratio);
	stream_number(out, "part", culprit->part);
	function_code_write(culprit->code_is_known, culprit->same_code, culprit->place, out);
	stream_close(out, '}');
}

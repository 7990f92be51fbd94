#include "model/code.h"

#include "base/packing.h"

enum { VERSION = 0 };

void code_clear(struct code *code)
{
	vector_clear(&code->ranges);
	vector_clear(&code->targets);
	vector_clear(&code->lines);
	vector_clear(&code->texts);
}

/* A file's name is packed only where it changes. */
static void pack_lines(const struct code *code, struct buffer *out)
{
	struct code_line previous = { 0 };
	buffer_add_varint(out, code->lines.count);
	vector_for_each(line, &code->lines) {
		bool same_file = line->file == previous.file ||
				 (line->file && previous.file && !strcmp(line->file, previous.file));
		buffer_add_varint(out, line->offset - previous.offset);
		buffer_add_varint(out, (uint64_t)line->line << 1 | !same_file);
		if (!same_file)
			pack_text(out, line->file);
		previous = *line;
	}
}

void code_pack(const struct code *code, struct buffer *out)
{
	buffer_add_varint(out, VERSION);
	pack_bytes(out, code->bytes);
	buffer_add_varint(out, code->fixed_start);
	buffer_add_varint(out, code->fixed_end);
	buffer_add_varint(out, code->ranges.count);
	vector_for_each(range, &code->ranges) {
		buffer_add_varint(out, range->offset);
		buffer_add_varint(out, range->mode);
	}
	buffer_add_varint(out, code->targets.count);
	vector_for_each(target, &code->targets) {
		pack_signed(out, target->offset);
		pack_text(out, target->raw_name);
	}
	pack_lines(code, out);
	buffer_add_varint(out, code->texts.count);
	vector_for_each(text, &code->texts) {
		buffer_add_varint(out, text->offset);
		pack_text(out, text->text);
	}
}

struct error *code_unpack(struct bytes packed, struct code *out)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	unpack_index(&in, VERSION + 1);
	out->bytes = unpack_bytes(&in);
	out->fixed_start = unpack_number(&in);
	out->fixed_end = unpack_number(&in);
	for (size_t left = unpack_count(&in, 2); left; left--) {
		struct code_range *range = vector_add(&out->ranges);
		range->offset = unpack_index(&in, out->bytes.size + 1);
		range->mode = (enum code_mode)unpack_index(&in, CODE_MODE_COUNT);
	}
	for (size_t left = unpack_count(&in, 2); left; left--) {
		struct code_target *target = vector_add(&out->targets);
		target->offset = unpack_signed(&in);
		target->raw_name = unpack_text(&in);
	}
	struct code_line line = { 0 };
	for (size_t left = unpack_count(&in, 2); left; left--) {
		line.offset += unpack_number(&in);
		uint64_t number = unpack_number(&in);
		line.line = (uint32_t)(number >> 1);
		if (number & 1)
			line.file = unpack_optional_text(&in);
		vector_push(&out->lines, line);
	}
	for (size_t left = unpack_count(&in, 2); left; left--) {
		struct code_text *text = vector_add(&out->texts);
		text->offset = unpack_number(&in);
		text->text = unpack_text(&in);
	}
	return unpack_finish(&in, "a function's packed code");
}

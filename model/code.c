#include "model/code.h"

#include "base/names.h"
#include "base/packing.h"

/* Version 0 has no frames, columns, jumps or references, and spells out a file's name wherever it changes. */
enum { VERSION = 1 };

/* Flags below a packed line's distance from the one before. */
enum { NEW_FILE = 1, NEW_FRAME = 2, FLAG_RANGE = 4 };

void code_clear(struct code *code)
{
	vector_clear(&code->ranges);
	vector_clear(&code->targets);
	vector_clear(&code->lines);
	vector_clear(&code->frames);
	vector_clear(&code->jumps);
	vector_clear(&code->references);
	vector_clear(&code->texts);
}

const struct code_line *code_line_at(const struct code *code, uint64_t offset)
{
	size_t low = count_before(code->lines.count, i, code->lines.items[i].offset <= offset);
	return low ? &code->lines.items[low - 1] : NULL;
}

struct code_line code_source_at(const struct code *code, uint64_t offset)
{
	const struct code_line *line = code_line_at(code, offset);
	return line ? *line : (struct code_line){ 0 };
}

struct code_line code_call_of(const struct code_frame *frame)
{
	return (struct code_line){
		.file = frame->call_file, .line = frame->call_line, .column = frame->call_column, .frame = frame->caller
	};
}

struct code_line code_outermost(const struct code *code, struct code_line source)
{
	while (source.frame && source.frame < code->frames.count)
		source = code_call_of(&code->frames.items[source.frame]);
	return source;
}

/* A name is packed as its number, from 1, and spelled out behind that the first time. NULL is 0. */
static void pack_name(struct buffer *out, struct names *known, const char *name)
{
	size_t count = known->list.count, number = name ? names_add(known, name) + 1 : 0;
	buffer_add_varint(out, number);
	if (number > count)
		pack_text(out, name);
}

static const char *unpack_name(struct unpacker *in, struct strings *known)
{
	size_t number = (size_t)unpack_index(in, known->count + 2);
	if (number > known->count)
		vector_push(known, unpack_text(in));
	return number ? vector_items(known)[number - 1] : NULL;
}

static void pack_source(const struct code *code, struct buffer *out)
{
	AUTO_NAMES names = { 0 };
	buffer_add_varint(out, code->frames.count);
	vector_for_each(frame, &code->frames) {
		buffer_add_varint(out, frame->caller);
		pack_name(out, &names, frame->raw_name);
		buffer_add_varint(out, frame->first_line);
		pack_name(out, &names, frame->call_file);
		buffer_add_varint(out, frame->call_line);
		buffer_add_varint(out, frame->call_column);
	}
	struct code_line previous = { 0 };
	buffer_add_varint(out, code->lines.count);
	vector_for_each(line, &code->lines) {
		bool same_file = line->file == previous.file ||
				 (line->file && previous.file && !strcmp(line->file, previous.file));
		unsigned flags = (same_file ? 0 : NEW_FILE) | (line->frame == previous.frame ? 0 : NEW_FRAME);
		buffer_add_varint(out, (line->offset - previous.offset) * FLAG_RANGE + flags);
		pack_signed(out, (int64_t)line->line - previous.line);
		buffer_add_varint(out, line->column);
		if (flags & NEW_FILE)
			pack_name(out, &names, line->file);
		if (flags & NEW_FRAME)
			buffer_add_varint(out, line->frame);
		previous = *line;
	}
}

static void unpack_source(struct unpacker *in, struct code *out)
{
	AUTO_VECTOR struct strings names = { 0 };
	for (size_t left = unpack_count(in, 6); left; left--) {
		size_t earlier = out->frames.count;
		struct code_frame *frame = vector_add(&out->frames);
		frame->caller = (uint32_t)unpack_index(in, MAX(earlier, 1));
		frame->raw_name = unpack_name(in, &names);
		frame->first_line = (uint32_t)unpack_number(in);
		frame->call_file = unpack_name(in, &names);
		frame->call_line = (uint32_t)unpack_number(in);
		frame->call_column = (uint32_t)unpack_number(in);
	}
	struct code_line line = { 0 };
	for (size_t left = unpack_count(in, 3); left; left--) {
		uint64_t number = unpack_number(in);
		line.offset += number / FLAG_RANGE;
		line.line += (uint32_t)unpack_signed(in);
		line.column = (uint32_t)unpack_number(in);
		if (number & NEW_FILE)
			line.file = unpack_name(in, &names);
		if (number & NEW_FRAME)
			line.frame = (uint32_t)unpack_index(in, out->frames.count);
		vector_push(&out->lines, line);
	}
}

static void unpack_lines_of_version_0(struct unpacker *in, struct code *out)
{
	struct code_line line = { 0 };
	for (size_t left = unpack_count(in, 2); left; left--) {
		line.offset += unpack_number(in);
		uint64_t number = unpack_number(in);
		line.line = (uint32_t)(number >> 1);
		if (number & NEW_FILE)
			line.file = unpack_optional_text(in);
		vector_push(&out->lines, line);
	}
}

static void pack_jumps(const struct code *code, struct buffer *out)
{
	uint64_t offset = 0;
	buffer_add_varint(out, code->jumps.count);
	vector_for_each(jump, &code->jumps) {
		buffer_add_varint(out, jump->offset - offset);
		buffer_add_varint(out, jump->target);
		offset = jump->offset;
	}
}

static void unpack_jumps(struct unpacker *in, struct code *out)
{
	struct code_jump jump = { 0 };
	for (size_t left = unpack_count(in, 2); left; left--) {
		jump.offset += unpack_number(in);
		jump.target = unpack_index(in, out->bytes.size);
		vector_push(&out->jumps, jump);
	}
}

static void pack_references(const struct code *code, struct buffer *out)
{
	AUTO_NAMES names = { 0 };
	uint64_t offset = 0;
	buffer_add_varint(out, code->references.count);
	vector_for_each(reference, &code->references) {
		buffer_add_varint(out, reference->offset - offset);
		buffer_add_varint(out, reference->place.kind);
		pack_name(out, &names, reference->place.raw_name);
		buffer_add_varint(out, reference->place.distance);
		pack_bytes(out, reference->place.bytes);
		buffer_add_varint(out, reference->place.contents.exact);
		buffer_add_varint(out, reference->place.contents.outline);
		offset = reference->offset;
	}
}

static void unpack_references(struct unpacker *in, struct code *out)
{
	AUTO_VECTOR struct strings names = { 0 };
	struct code_reference reference = { 0 };
	for (size_t left = unpack_count(in, 7); left; left--) {
		reference.offset += unpack_number(in);
		reference.place.kind = (enum place_kind)unpack_index(in, PLACE_KIND_COUNT);
		reference.place.raw_name = unpack_name(in, &names);
		reference.place.distance = unpack_number(in);
		reference.place.bytes = unpack_bytes(in);
		reference.place.contents.exact = (uint32_t)unpack_number(in);
		reference.place.contents.outline = (uint32_t)unpack_number(in);
		vector_push(&out->references, reference);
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
	pack_source(code, out);
	pack_jumps(code, out);
	pack_references(code, out);
	buffer_add_varint(out, code->texts.count);
	vector_for_each(text, &code->texts) {
		buffer_add_varint(out, text->offset);
		pack_text(out, text->text);
	}
}

struct error *code_unpack(struct bytes packed, struct code *out)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	uint64_t version = unpack_index(&in, VERSION + 1);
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
	if (version == 0) {
		unpack_lines_of_version_0(&in, out);
	} else {
		unpack_source(&in, out);
		unpack_jumps(&in, out);
		unpack_references(&in, out);
	}
	for (size_t left = unpack_count(&in, 2); left; left--) {
		struct code_text *text = vector_add(&out->texts);
		text->offset = unpack_number(&in);
		text->text = unpack_text(&in);
	}
	return unpack_finish(&in, "a function's packed code");
}

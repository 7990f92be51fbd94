/* pprof.c: pprof's profile.proto. Each event is two sample types: its period, and its count of samples. */
#define ZLIB_CONST
#include <assert.h>
#include <zlib.h>

#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "formats/export/formats.h"
#include "model/code.h"
#include "model/demangle.h"
#include "model/identity.h"
#include "model/source/lambdas.h"
#include "model/stacks.h"

/* The fields of the message Profile. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING_TABLE, COMMENT = 13, DEFAULT_SAMPLE_TYPE };
enum { LINE_OF_LOCATION = 4, LOCATIONS_OF_SAMPLE = 1, VALUES_OF_SAMPLE = 2 };

struct writer {
	const struct profile *profile;
	struct buffer out;
	struct names strings, binaries, functions;
	struct code *codes; /* By symbol. Each is unpacked when it is first needed. */
	uint64_t locations;
};

static void writer_clear(struct writer *writer)
{
	buffer_clear(&writer->out);
	names_clear(&writer->strings);
	names_clear(&writer->binaries);
	names_clear(&writer->functions);
	for (size_t i = 0; i < writer->profile->symbols.count; i++)
		code_clear(&writer->codes[i]);
	free(writer->codes);
}

static void add_bytes(struct buffer *out, unsigned field, struct bytes bytes)
{
	buffer_add_varint(out, field << 3 | 2);
	buffer_add_varint(out, bytes.size);
	buffer_add(out, bytes.data, bytes.size);
}

static void add_number(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_add_varint(out, field << 3);
	buffer_add_varint(out, value);
}

static void add_numbers(struct buffer *out, const uint64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (values[i])
			add_number(out, (unsigned)i + 1, values[i]);
}

/* Numbers as the fields 1, 2, 3 and so on. */
#define NUMBERS(...) (const uint64_t[]){ __VA_ARGS__ }, COUNT_OF(((const uint64_t[]){ __VA_ARGS__ }))

static void add_message(struct buffer *out, unsigned field, const uint64_t *values, size_t count)
{
	AUTO_BUFFER message = { 0 };
	add_numbers(&message, values, count);
	add_bytes(out, field, buffer_bytes(&message));
}

static uint64_t string(struct writer *writer, const char *text)
{
	return names_add(&writer->strings, text ?: "");
}

static uint64_t mapping(struct writer *writer, const char *path, const char *build_id)
{
	size_t known = writer->binaries.list.count, id = path ? names_add(&writer->binaries, path) + 1 : 0;
	/* The flags say that it is symbolised already. Addresses are those of the ELF file, so nothing is shifted. */
	if (id > known)
		add_message(&writer->out, MAPPING,
			    NUMBERS(id, 0, UINT64_MAX, 0, string(writer, path), string(writer, build_id), true, true,
				    true, true));
	return id;
}

struct function {
	const char *name; /* NULL for the demangled raw name. */
	const char *raw_name, *file;
	uint32_t first_line;
};

static uint64_t function(struct writer *writer, struct function wanted)
{
	const char *known_as = wanted.raw_name ?: wanted.name ?: "(unnamed)";
	uint64_t raw_name = string(writer, known_as), file = string(writer, wanted.file);
	AUTO_FREE char *key = xasprintf("%" PRIu64 " %" PRIu64 " %" PRIu32, raw_name, file, wanted.first_line);
	size_t known = writer->functions.list.count, id = names_add(&writer->functions, key) + 1;
	if (id > known)
		add_message(&writer->out, FUNCTION,
			    NUMBERS(id, string(writer, wanted.name ?: demangle(&writer->functions.arena, known_as)),
				    raw_name, file, wanted.first_line));
	return id;
}

/* `lines` has its Line fields, the innermost first. */
static uint64_t location(struct writer *writer, const char *binary, uint64_t address, const struct buffer *lines)
{
	AUTO_BUFFER message = { 0 };
	uint64_t id = ++writer->locations;
	add_numbers(&message, NUMBERS(id, mapping(writer, binary, NULL), address));
	buffer_add(&message, lines->data, lines->size);
	add_bytes(&writer->out, LOCATION, buffer_bytes(&message));
	return id;
}

static uint64_t plain_location(struct writer *writer, const char *binary, uint64_t address, struct function named,
			       uint32_t line)
{
	AUTO_BUFFER lines = { 0 };
	add_message(&lines, LINE_OF_LOCATION, NUMBERS(function(writer, named), line));
	return location(writer, binary, address, &lines);
}

static struct error *code_of(struct writer *writer, const struct profile_symbol *symbol, const struct code **out)
{
	struct code *code = &writer->codes[symbol - writer->profile->symbols.items];
	*out = code;
	if (!symbol->code.size || code->bytes.size || code->texts.count)
		return NULL;
	TRY(code_unpack(symbol->code, code));
	lambdas_set_first_lines(code);
	return NULL;
}

/* With the calls that were inlined there. */
static uint64_t instruction_location(struct writer *writer, const struct profile_symbol *symbol,
				     const struct code *code, uint64_t address)
{
	struct code_line at = code_source_at(code, address - symbol->address);
	AUTO_BUFFER lines = { 0 };
	while (at.frame && at.frame < code->frames.count) {
		const struct code_frame *frame = &code->frames.items[at.frame];
		struct function inlined = { .raw_name = frame->raw_name,
					    .file = at.file,
					    .first_line = frame->first_line };
		/* pprof would add up all that have one name. */
		AUTO_FREE char *placed =
			at.file && lambda_is_unnamed(frame->raw_name)
				? xasprintf("%s at %s:%" PRIu32, frame->raw_name, path_name(at.file), frame->first_line)
				: NULL;
		inlined.name = placed;
		add_message(&lines, LINE_OF_LOCATION, NUMBERS(function(writer, inlined), at.line));
		at = code_call_of(frame);
	}
	struct function own = { .name = symbol->name,
				.raw_name = symbol->raw_name,
				.file = at.file,
				.first_line = code->frames.count ? code->frames.items[0].first_line : 0 };
	add_message(&lines, LINE_OF_LOCATION, NUMBERS(function(writer, own), at.line));
	return location(writer, writer->profile->binaries.items[symbol->binary].path, address, &lines);
}

/* `stack` is the locations' ids as varints, the leaf first. */
static void add_sample(struct writer *writer, const struct buffer *stack, const struct cost *costs)
{
	AUTO_BUFFER values = { 0 };
	AUTO_BUFFER message = { 0 };
	bool any = false;
	for (size_t event = 0; event < writer->profile->events.count; event++) {
		buffer_add_varint(&values, costs[event].period);
		buffer_add_varint(&values, costs[event].samples);
		any |= !cost_is_zero(costs[event]);
	}
	add_bytes(&message, LOCATIONS_OF_SAMPLE, buffer_bytes(stack));
	add_bytes(&message, VALUES_OF_SAMPLE, buffer_bytes(&values));
	if (any)
		add_bytes(&writer->out, SAMPLE, buffer_bytes(&message));
}

static void add_leaf(struct writer *writer, uint64_t location_id, const struct cost *costs)
{
	AUTO_BUFFER stack = { 0 };
	buffer_add_varint(&stack, location_id);
	add_sample(writer, &stack, costs);
}

static uint64_t unresolved_location(struct writer *writer, const char *binary)
{
	AUTO_FREE char *name = xasprintf("[unresolved%s%s]", binary ? " in " : "", path_name(binary ?: ""));
	return plain_location(writer, binary, 0, (struct function){ .name = name }, 0);
}

static struct error *add_symbol(struct writer *writer, const struct profile_symbol *symbol)
{
	const struct code *code;
	TRY(code_of(writer, symbol, &code));
	if (!symbol->hit_count)
		add_leaf(writer, instruction_location(writer, symbol, &(struct code){ 0 }, symbol->address),
			 symbol->costs);
	for (const struct profile_hit *hit = symbol->hits; hit && hit < symbol->hits + symbol->hit_count; hit++)
		add_leaf(writer, instruction_location(writer, symbol, code, hit->address), hit->costs);
	return NULL;
}

static struct error *add_flat(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	vector_for_each(symbol, &profile->symbols)
		TRY(add_symbol(writer, symbol));
	vector_for_each(row, &profile->unresolved)
		add_leaf(writer,
			 unresolved_location(
				 writer, row->binary == NO_BINARY ? NULL : profile->binaries.items[row->binary].path),
			 row->costs);
	AUTO_FREE struct cost *below = xcalloc(profile->events.count, sizeof *below);
	for (size_t event = 0; event < profile->events.count; event++)
		below[event] = profile->events.items[event].below_threshold;
	add_leaf(writer, plain_location(writer, NULL, 0, (struct function){ .name = "[below the threshold]" }, 0),
		 below);
	return NULL;
}

static struct error *add_call_site(struct writer *writer, struct profile_place site)
{
	const struct profile_symbol *symbol = &writer->profile->symbols.items[site.symbol];
	const struct code *code;
	TRY(code_of(writer, symbol, &code));
	instruction_location(writer, symbol, code, site.address);
	return NULL;
}

/* Frame i becomes location i + 1. One that stands for a whole function is placed at its first line. */
static struct error *add_frames(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	AUTO_NAMES keys = { 0 };
	AUTO_VECTOR VECTOR(const struct profile_symbol *) symbols = { 0 };
	vector_for_each(symbol, &profile->symbols)
		if (names_add(&keys, arena_printf(&keys.arena, "%s %s", profile->binaries.items[symbol->binary].path,
						  symbol->raw_name)) == symbols.count)
			vector_push(&symbols, symbol);
	vector_for_each(frame, &profile->frames) {
		if (!frame->name) {
			unresolved_location(writer, frame->binary);
			continue;
		}
		if (profile->has_call_sites) {
			TRY(add_call_site(writer, frame->site));
			continue;
		}
		size_t number;
		bool kept = names_find(
			&keys, arena_printf(&keys.arena, "%s %s", frame->binary ?: "", frame->raw_name ?: ""), &number);
		assert(!kept || number < symbols.count);
		const struct code *code = &(struct code){ 0 };
		if (kept)
			TRY(code_of(writer, symbols.items[number], &code));
		struct code_line first = code_outermost(code, code_source_at(code, 0));
		plain_location(
			writer, frame->binary, kept ? symbols.items[number]->address : 0,
			(struct function){ .name = frame->name, .raw_name = frame->raw_name, .file = first.file },
			first.line);
	}
	return NULL;
}

static struct error *check_stacks_fit(const struct profile *profile)
{
	AUTO_FREE size_t *sizes = xcalloc(profile->frames.count, sizeof *sizes);
	for (size_t frame = 0; frame < profile->frames.count; frame++)
		for (size_t id = frame + 1; id; id >>= 7)
			sizes[frame]++;
	return stacks_check_written_size(profile, sizes);
}

static struct error *add_stacks(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	TRY(check_stacks_fit(profile));
	TRY(add_frames(writer));
	AUTO_BUFFER stack = { 0 };
	for (uint32_t leaf = 0; leaf < profile->calls.count; leaf++) {
		if (!stacks_is_sampled(profile, &profile->calls.items[leaf]))
			continue;
		stack.size = 0;
		for (uint32_t at = leaf; at != NO_CALLER; at = profile->calls.items[at].caller)
			buffer_add_varint(&stack, profile->calls.items[at].frame + 1);
		add_sample(writer, &stack, profile->calls.items[leaf].costs);
	}
	return NULL;
}

static struct error *gzip(struct bytes plain, struct buffer *out)
{
	enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
	z_stream stream = { .next_in = plain.data, .avail_in = (uInt)plain.size };
	if (plain.size > INT32_MAX ||
	    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return error_new(ERR_LIMIT, "the profile is too large for pprof");
	stream.avail_out = (uInt)deflateBound(&stream, plain.size);
	stream.next_out = buffer_reserve(out, stream.avail_out);
	deflate(&stream, Z_FINISH);
	out->size += stream.total_out;
	deflateEnd(&stream);
	return NULL;
}

struct error *export_pprof(const struct profile *profile, struct buffer *out)
{
	__attribute__((cleanup(writer_clear))) struct writer writer = {
		.profile = profile, .codes = xcalloc(profile->symbols.count + 1, sizeof(struct code))
	};
	string(&writer, "");
	vector_for_each(event, &profile->events) {
		AUTO_FREE char *counted = xasprintf("%s_samples", event->name);
		const char *unit = event_kind(event->name) == EVENT_TIME ? "nanoseconds" : "count";
		add_message(&writer.out, SAMPLE_TYPE, NUMBERS(string(&writer, event->name), string(&writer, unit)));
		add_message(&writer.out, SAMPLE_TYPE, NUMBERS(string(&writer, counted), string(&writer, "count")));
		if (event == profile->events.items)
			add_number(&writer.out, DEFAULT_SAMPLE_TYPE, string(&writer, event->name));
	}
	/* pprof assumes that the first mapping is the main program. */
	if (profile->symbols.count) {
		const struct profile_binary *hottest = &profile->binaries.items[profile->symbols.items[0].binary];
		mapping(&writer, hottest->path, hottest->build_id);
	}
	vector_for_each(binary, &profile->binaries)
		mapping(&writer, binary->path, binary->build_id);
	TRY(profile->calls.count ? add_stacks(&writer) : add_flat(&writer));
	if (profile->incomplete)
		add_number(&writer.out, COMMENT, string(&writer, "The recording is incomplete."));
	vector_for_each(text, &writer.strings.list) {
		AUTO_FREE char *utf8 = text_as_utf8(*text);
		add_bytes(&writer.out, STRING_TABLE, bytes_of_text(utf8));
	}
	return gzip(buffer_bytes(&writer.out), out);
}

/* profile_writer.c: LNT's profile version 2: eight sections behind a table of their offsets and sizes. */
#include <bzlib.h>

#include "base/names.h"
#include "base/text.h"
#include "formats/export/formats.h"
#include "formats/lnt/profile_v2.h"
#include "model/identity.h"
#include "resolver/disasm/excerpt.h"

/* LNT keeps counters and functions in dictionaries, and writes them sorted by name. */
struct key {
	const char *name;
	size_t index;
};
struct keys VECTOR_OF(struct key);

struct writer {
	const struct profile *profile;
	struct buffer sections[SECTION_COUNT];
	struct names counter_names, function_names, texts;
	struct keys counters, functions;
	VECTOR(size_t) text_offsets;
};

static void writer_clear(struct writer *writer)
{
	for (enum section section = 0; section < SECTION_COUNT; section++)
		buffer_clear(&writer->sections[section]);
	names_clear(&writer->counter_names);
	names_clear(&writer->function_names);
	names_clear(&writer->texts);
	vector_clear(&writer->counters);
	vector_clear(&writer->functions);
	vector_clear(&writer->text_offsets);
}

static void add_string(struct buffer *out, const char *text)
{
	AUTO_FREE char *one_line = text_for_terminal(text);
	buffer_printf(out, "%s\n", one_line);
}

static void add_percent(struct buffer *out, struct cost part, struct cost total)
{
	buffer_add_varint(out, (union stored_percent){ .value = (float)cost_percent(part, total) }.bits);
}

/* Keys must be unique, so a repeated name gets a number. */
static void add_key(struct keys *keys, struct names *taken, const char *name)
{
	AUTO_FREE char *numbered = xasprintf("%s #%zu", name, keys->count + 1);
	size_t number = names_add(taken, names_find(taken, name, NULL) ? numbered : name);
	vector_push(keys, { .name = taken->list.items[number], .index = keys->count });
}

static void write_counters(struct writer *writer)
{
	vector_for_each(event, &writer->profile->events) {
		AUTO_BUFFER plain = { 0 };
		event_identity(event->name, &plain);
		add_key(&writer->counters, &writer->counter_names, buffer_text(&plain));
	}
	vector_sort(&writer->counters, text_compare_items);
	add_string(&writer->sections[HEADER], "raw");
	buffer_add_varint(&writer->sections[COUNTER_NAMES], writer->counters.count);
	buffer_add_varint(&writer->sections[TOTALS], writer->counters.count);
	vector_for_each(counter, &writer->counters) {
		add_string(&writer->sections[COUNTER_NAMES], counter->name);
		buffer_add_varint(&writer->sections[TOTALS], (uint64_t)(counter - writer->counters.items));
		buffer_add_varint(&writer->sections[TOTALS],
				  writer->profile->events.items[counter->index].total.period);
	}
}

static size_t pool_text(struct writer *writer, const char *text)
{
	size_t number = names_add(&writer->texts, text);
	if (number == writer->text_offsets.count) {
		vector_push(&writer->text_offsets, writer->sections[TEXT_POOL].size);
		add_string(&writer->sections[TEXT_POOL], text);
	}
	return writer->text_offsets.items[number];
}

static struct error *write_function(struct writer *writer, const struct key *function)
{
	const struct profile *profile = writer->profile;
	const struct profile_symbol *symbol = &profile->symbols.items[function->index];
	struct buffer *sections = writer->sections, *entry = &sections[FUNCTIONS];
	SCOPED(listing) listing = NULL;
	TRY(listing_open(profile, symbol, &listing));
	listing->only_texts = true;
	listing_add_all_or_excerpt(listing);
	listing_finish(listing);

	add_string(entry, function->name);
	buffer_add_varint(entry, listing->instructions.count);
	for (enum section section = FIRST_LINE_SECTION; section <= LAST_LINE_SECTION; section++)
		buffer_add_varint(entry, sections[section].size);
	buffer_add_varint(entry, writer->counters.count);
	vector_for_each(counter, &writer->counters) {
		buffer_add_varint(entry, (uint64_t)(counter - writer->counters.items));
		add_percent(entry, symbol->costs[counter->index], profile->events.items[counter->index].total);
	}
	uint64_t address = 0;
	vector_for_each(instruction, &listing->instructions) {
		vector_for_each(counter, &writer->counters)
			add_percent(&sections[LINE_COUNTERS], instruction->costs[counter->index],
				    symbol->costs[counter->index]);
		buffer_add_varint(&sections[LINE_ADDRESSES], instruction->address - address);
		buffer_add_varint(&sections[LINE_TEXTS], pool_text(writer, instruction->text));
		address = instruction->address;
	}
	buffer_add_varint(&sections[LINE_TEXTS], 0);
	return NULL;
}

static struct error *compress_section(struct buffer *section)
{
	struct buffer packed = { 0 };
	unsigned room = (unsigned)(section->size + section->size / 100 + 600);
	int status = BZ2_bzBuffToBuffCompress((char *)buffer_reserve(&packed, room), &room,
					      (char *)buffer_text(section), (unsigned)section->size, 1, 0, 0);
	packed.size = room;
	buffer_clear(section);
	*section = packed;
	return status == BZ_OK ? NULL : error_new(ERR_SYSTEM, "bzip2 failed with status %d", status);
}

struct error *export_lnt(const struct profile *profile, struct buffer *out)
{
	__attribute__((cleanup(writer_clear))) struct writer writer = { .profile = profile };
	write_counters(&writer);
	vector_for_each(symbol, &profile->symbols)
		add_key(&writer.functions, &writer.function_names, symbol->name);
	vector_sort(&writer.functions, text_compare_items);
	buffer_add_varint(&writer.sections[FUNCTIONS], writer.functions.count);
	vector_for_each(function, &writer.functions)
		TRY(write_function(&writer, function));
	for (enum section section = 0; section < SECTION_COUNT; section++)
		if (section_is_bzip2(section))
			TRY(compress_section(&writer.sections[section]));

	buffer_add_varint(out, VERSION2_MARK);
	size_t offset = 0;
	for (enum section section = 0; section < SECTION_COUNT; section++) {
		buffer_add_varint(out, offset);
		buffer_add_varint(out, writer.sections[section].size);
		offset += writer.sections[section].size;
		if (section == TEXT_POOL)
			add_string(out, ""); /* No shared pool file. */
	}
	for (enum section section = 0; section < SECTION_COUNT; section++)
		buffer_add(out, writer.sections[section].data, writer.sections[section].size);
	return NULL;
}

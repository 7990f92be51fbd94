#include "resolver/perf/simpleperf.h"

struct partial_table {
	const char *path;
	struct embedded_table table;
};

static void partial_table_clear(struct partial_table *partial)
{
	symtab_free(partial->table.symbols);
}

#define AUTO_PARTIAL_TABLE __attribute__((cleanup(partial_table_clear))) struct partial_table

static void add_symbol(struct embedded_tables *tables, struct partial_table *partial, struct bytes name,
		       struct elf_address address, uint64_t size)
{
	if (size && name.size)
		*symtab_add(partial->table.symbols) =
			(struct symtab_entry){ .name = arena_text_n(&tables->paths.arena, (const char *)name.data,
								    name.size),
					       .address = address,
					       .size = size,
					       .rank = RANK_GLOBAL };
}

static void add_table(struct embedded_tables *tables, struct partial_table *partial)
{
	if (!partial->path || names_add(&tables->paths, partial->path) < tables->list.count)
		return;
	symtab_finish(partial->table.symbols);
	vector_push(&tables->list, partial->table);
	partial->table.symbols = NULL;
}

static struct error *read_file(struct embedded_tables *tables, struct cursor *c)
{
	AUTO_PARTIAL_TABLE partial = { .table = { .lowest_offset = { UINT64_MAX }, .symbols = symtab_new(0) } };
	uint32_t type, count;
	TRY(cursor_text(c, "a path", &partial.path));
	TRY(cursor_u32(c, "a file's type", &type));
	TRY(cursor_u64(c, "a file's lowest address", &partial.table.lowest_address.value));
	TRY(cursor_u32(c, "a count of symbols", &count));
	while (count--) {
		struct elf_address address;
		uint32_t size;
		struct bytes name;
		TRY(cursor_u64(c, "a symbol's address", &address.value));
		TRY(cursor_u32(c, "a symbol's size", &size));
		TRY(cursor_until(c, "a symbol's name", 0, &name));
		add_symbol(tables, &partial, name, address, size);
	}
	partial.table.type = type;
	if ((type == EMBEDDED_ELF || type == EMBEDDED_MODULE) && cursor_left(c))
		TRY(cursor_u64(c, "a file's offset", &partial.table.lowest_offset.value));
	add_table(tables, &partial);
	return NULL;
}

/* One field of a protobuf message: a number or bytes. */
struct field {
	uint64_t tag, number;
	struct bytes bytes;
};

static struct error *read_field(struct cursor *c, struct field *out)
{
	enum { VARINT, FIXED64, DELIMITED, FIXED32 = 5 };
	uint64_t key, size;
	TRY(cursor_varint(c, "a field's key", &key));
	*out = (struct field){ .tag = key >> 3 };
	switch (key & 7) {
	case VARINT:
		return cursor_varint(c, "a number", &out->number);
	case FIXED64:
	case FIXED32:
		return cursor_skip(c, "a number", (key & 7) == FIXED64 ? 8 : 4);
	case DELIMITED:
		TRY(cursor_varint(c, "a field's size", &size));
		return cursor_bytes(c, "a field", size, &out->bytes);
	default:
		return error_new(ERR_INPUT, "a field has the unknown type %u", (unsigned)(key & 7));
	}
}

/* Fields 1 to 3 of a message, by tag. */
static struct error *read_small_message(struct bytes message, struct field fields[static 4])
{
	for (struct cursor c = cursor_over(message); cursor_left(&c);) {
		struct field field;
		TRY(read_field(&c, &field));
		if (field.tag < 4)
			fields[field.tag] = field;
	}
	return NULL;
}

static struct error *read_file2(struct embedded_tables *tables, struct cursor *c)
{
	enum { PATH = 1, TYPE, LOWEST_ADDRESS, SYMBOL, DEX, ELF, MODULE };
	AUTO_PARTIAL_TABLE partial = { .table.symbols = symtab_new(0) };
	while (cursor_left(c)) {
		struct field field, inner[4] = { 0 };
		TRY(read_field(c, &field));
		if (field.tag == SYMBOL || field.tag == ELF || field.tag == MODULE)
			TRY(read_small_message(field.bytes, inner));
		if (field.tag == PATH && field.bytes.size)
			partial.path =
				arena_text_n(&tables->paths.arena, (const char *)field.bytes.data, field.bytes.size);
		else if (field.tag == TYPE)
			partial.table.type = field.number;
		else if (field.tag == LOWEST_ADDRESS)
			partial.table.lowest_address.value = field.number;
		else if (field.tag == SYMBOL)
			add_symbol(tables, &partial, inner[3].bytes, (struct elf_address){ inner[1].number },
				   inner[2].number);
		else if (field.tag == ELF || field.tag == MODULE)
			partial.table.lowest_offset.value = inner[1].number;
	}
	add_table(tables, &partial);
	return NULL;
}

static struct error *read_entries(struct embedded_tables *tables, struct cursor body,
				  struct error *(*read_entry)(struct embedded_tables *, struct cursor *))
{
	while (cursor_left(&body)) {
		uint32_t size;
		struct bytes bytes;
		TRY(cursor_u32(&body, "a symbol table's size", &size));
		TRY(cursor_bytes(&body, "a symbol table", size, &bytes));
		struct cursor entry = { .data = bytes.data, .size = bytes.size, .swap = body.swap };
		TRY(error_wrap(read_entry(tables, &entry), "simpleperf's symbol tables"));
	}
	return NULL;
}

struct error *simpleperf_read_files(struct embedded_tables *tables, struct cursor body)
{
	return read_entries(tables, body, read_file);
}

struct error *simpleperf_read_files2(struct embedded_tables *tables, struct cursor body)
{
	return read_entries(tables, body, read_file2);
}

/* "name,type,config", one line for each event in order. */
static void label_events(struct events *events, char *lines)
{
	size_t index = 0;
	for (char *line; (line = strsep(&lines, "\n")); index++) {
		char *name = strsep(&line, ","), *type = strsep(&line, ",");
		int64_t number;
		if (!line || !text_to_i64(type, &number))
			continue;
		struct event_label label = {
			.by = LABEL_BY_CONFIG, .key = strtoull(line, NULL, 10), .type = (uint32_t)number, .name = name
		};
		const struct event *event = index < events->list.count ? &events->list.items[index] : NULL;
		if (event && event->type == label.type && event->config == label.key)
			label = (struct event_label){ .by = LABEL_BY_INDEX, .key = index, .name = name };
		vector_push(&events->labels, label);
	}
}

struct error *simpleperf_read_event_names(struct events *events, struct arena *arena, struct cursor body)
{
	/* The section is padded with zeros. */
	while (cursor_left(&body) && body.data[body.pos]) {
		const char *key, *value;
		TRY(cursor_text(&body, "a key of simpleperf's notes", &key));
		TRY(cursor_text(&body, "a value of simpleperf's notes", &value));
		if (text_equal(key, "event_type_info"))
			label_events(events, arena_text(arena, value));
	}
	return NULL;
}

const struct embedded_table *embedded_table_of(const struct embedded_tables *tables, const char *path)
{
	size_t number;
	return names_find(&tables->paths, path, &number) ? &tables->list.items[number] : NULL;
}

struct elf_address embedded_table_address(const struct embedded_table *table, const struct mapped_file *file,
					  const struct map *map, struct runtime_address address)
{
	/* The tables of the kernel and of generated code list runtime addresses, and those of DEX files offsets. */
	if (file->in_memory || table->type == EMBEDDED_KERNEL || table->type == EMBEDDED_SYMBOL_MAP)
		return (struct elf_address){ address.value };
	struct file_offset offset = map_file_offset(map, address);
	if (table->type == EMBEDDED_DEX)
		return (struct elf_address){ offset.value };
	uint64_t into_map = address.value - map->start.value;
	if (table->lowest_offset.value == UINT64_MAX)
		return elf_address_plus(table->lowest_address, into_map);
	uint64_t into_file = table->type == EMBEDDED_MODULE ? into_map : offset.value;
	return elf_address_plus(table->lowest_address, into_file - table->lowest_offset.value);
}

void embedded_tables_clear(struct embedded_tables *tables)
{
	vector_for_each(table, &tables->list)
		symtab_free(table->symbols);
	vector_clear(&tables->list);
	names_clear(&tables->paths);
}

#include "ingest/child/symbol_content.h"

#include <stdio.h>

#include "ingest/child/outcome.h"
#include "resolver/symbols/dwarf_file.h"
#include "resolver/symbols/elf_functions.h"

void symbol_content_pack(const char *path, const struct elf_file *opened, struct buffer *out)
{
	SCOPED(elf_file) own = NULL;
	SCOPED(error) not_elf = opened ? NULL : elf_file_open(path, &own);
	const struct elf_file *file = opened ?: own;
	pack_text(out, file ? build_id_format(&file->build_id).text : "");
	buffer_add_varint(out, file && elf_has_code(file));
	buffer_add_varint(out, file && dwarf_is_in(file));
	buffer_add_varint(out, file ? elf_functions_count(file) : 0);
}

struct symbol_content symbol_content_unpack(struct unpacker *in)
{
	struct symbol_content content = { 0 };
	snprintf(content.build_id.text, sizeof content.build_id.text, "%s", unpack_text(in));
	content.has_code = unpack_number(in);
	content.has_lines = unpack_number(in);
	content.functions = (int64_t)unpack_index(in, INT64_MAX);
	return content;
}

static struct error *read_in_child(struct child *parent)
{
	AUTO_BUFFER path = { 0 };
	for (uint32_t type;;) {
		AUTO_BUFFER content = { 0 };
		TRY(child_receive(parent, &type, &path));
		symbol_content_pack(buffer_text(&path), NULL, &content);
		child_send(parent, MESSAGE_OUTCOME, buffer_bytes(&content));
	}
}

struct error *symbol_content_read(struct child **child, const char *path, struct symbol_content *out)
{
	AUTO_BUFFER message = { 0 };
	uint32_t type;
	if (*child && child_died(*child))
		child_free(TAKE(*child));
	if (!*child)
		TRY(child_start(read_in_child, READER_LIMITS, child));
	child_send(*child, MESSAGE_TASK, bytes_of_text(path));
	TRY(child_receive(*child, &type, &message));
	struct unpacker in = { .cursor = cursor_over(buffer_bytes(&message)) };
	struct symbol_content content = symbol_content_unpack(&in);
	TRY(unpack_finish(&in, "a child's message"));
	*out = content;
	return NULL;
}

/* symbol_content.h: what an ELF file offers. A limited child reads it, and sends it to its parent. */
#pragma once

#include "base/packing.h"
#include "db/files/symbol_index.h"

struct elf_file;

/* In a child. `opened` is that file, or NULL. The build id is empty unless the file is ELF and has one. */
void symbol_content_pack(const char *path, const struct elf_file *opened, struct buffer *out);
struct symbol_content symbol_content_unpack(struct unpacker *in);

/* Reads one file. *child, which starts as NULL and which the caller frees, serves the next call too. */
struct child;
MUST_USE struct error *symbol_content_read(struct child **child, const char *path, struct symbol_content *out);

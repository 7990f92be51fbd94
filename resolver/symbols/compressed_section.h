/* compressed_section.h: ELF sections with SHF_COMPRESSED. libelf 0.188 knows only zlib, and linkers also write zstd. */
#pragma once

#include "base/buffer.h"
#include "resolver/symbols/elf_file.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD or another method's number. 0 if the section is not compressed. */
uint32_t elf_section_compression(const struct elf_file *file, const struct elf_section *section);
/* Appends a compressed section's content. ERR_LIMIT if that is over `limit` bytes, ERR_INPUT if it is damaged. */
MUST_USE struct error *elf_section_expand(const struct elf_file *file, const struct elf_section *section, size_t limit,
					  struct buffer *out);

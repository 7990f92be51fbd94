#include "resolver/symbols/compressed_section.h"

#include <zlib.h>
#include <zstd.h>

/* zlib can do no better than this, and zstd does so only for content that no compiler writes. */
enum { HIGHEST_RATIO = 1032 };

struct compressed {
	uint32_t method;
	uint64_t expanded_size;
	struct bytes stream;
};

/* Zeroed if there is no whole header. */
static struct compressed read_header(const struct elf_file *file, const struct elf_section *section)
{
	size_t header_size = file->is_64 ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
	const uint8_t *header = section->bytes.data;
	if (!(section->header.sh_flags & SHF_COMPRESSED) || section->bytes.size < header_size)
		return (struct compressed){ 0 };
	return (struct compressed){
		.method = load_u32(header, file->swap),
		.expanded_size = file->is_64 ? load_u64(header + offsetof(Elf64_Chdr, ch_size), file->swap)
					     : load_u32(header + offsetof(Elf32_Chdr, ch_size), file->swap),
		.stream = { header + header_size, section->bytes.size - header_size },
	};
}

uint32_t elf_section_compression(const struct elf_file *file, const struct elf_section *section)
{
	return read_header(file, section).method;
}

/* True if the stream fills `size` bytes exactly. */
static bool decompress(const struct compressed *compressed, uint8_t *to, size_t size)
{
	struct bytes from = compressed->stream;
	uLongf written = size;
	if (compressed->method == ELFCOMPRESS_ZSTD)
		return ZSTD_decompress(to, size, from.data, from.size) == size;
	return uncompress(to, &written, from.data, from.size) == Z_OK && written == size;
}

struct error *elf_section_expand(const struct elf_file *file, const struct elf_section *section, size_t limit,
				 struct buffer *out)
{
	struct compressed compressed = read_header(file, section);
	if (compressed.method != ELFCOMPRESS_ZLIB && compressed.method != ELFCOMPRESS_ZSTD)
		return error_new(ERR_INPUT, "a section is compressed by an unknown method");
	if (compressed.expanded_size > limit || compressed.expanded_size / HIGHEST_RATIO > compressed.stream.size)
		return error_new(ERR_LIMIT, "a compressed section would expand to %" PRIu64 " bytes",
				 compressed.expanded_size);
	size_t size = (size_t)compressed.expanded_size;
	if (!decompress(&compressed, buffer_reserve(out, size), size))
		return error_new(ERR_INPUT, "a compressed section is damaged");
	out->size += size;
	return NULL;
}

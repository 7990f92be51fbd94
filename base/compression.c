#include "base/compression.h"

#include "base/file.h"

enum { LONGEST_MAGIC = 5 };

#define MAGIC(text) BRACED((const uint8_t *)(text), sizeof(text) - 1)

const struct compression *compression_of(struct bytes head)
{
	static const struct compression known[] = {
		{ "gzip", MAGIC("\x1f\x8b") },	       { "bzip2", MAGIC("BZh") },
		{ "xz", MAGIC("\xfd\x37zXZ") },	       { "zstd", MAGIC("\x28\xb5\x2f\xfd") },
		{ "zstd", MAGIC("\x50\x2a\x4d\x18") }, /* pzstd starts with a skippable frame. */
	};
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (head.size >= known[i].magic.size &&
		    memcmp(head.data, known[i].magic.data, known[i].magic.size) == 0)
			return &known[i];
	return NULL;
}

bool file_is_compressed(const char *path)
{
	AUTO_BUFFER head = { 0 };
	error_free(file_read_head(path, LONGEST_MAGIC, &head));
	return compression_of(buffer_bytes(&head));
}

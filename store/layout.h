/* layout.h: where in a store's folder or bucket a file is, and in what form. */
#pragma once

#include "base/sha256.h"

enum layout {
	LAYOUT_COMPRESSED, /* XY/HASH, where XY are the hash's first digits. The content is as in stored_file.h. */
	LAYOUT_PLAIN,	   /* X/HASH, uncompressed. Earlier versions wrote these; they are only read and removed. */
};

/* A path below the store's root. */
struct store_key {
	char text[sizeof "XY/" + SHA256_DIGITS];
};

struct store_key layout_key(enum layout layout, const struct sha256 *hash);
/* False for a key that is not of either layout: somebody else put it there. */
bool layout_parse_key(const char *key, struct sha256 *hash);
/* Whether the key starts with a folder of plain files. */
bool layout_is_in_plain_folder(const char *key);

enum { COMPRESSED_FOLDER_COUNT = 256, PLAIN_FOLDER_COUNT = 16 };

/* One of those folders, with its slash. */
struct store_key layout_folder(enum layout layout, size_t index);

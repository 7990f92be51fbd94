#include "store/layout.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

/*
 * A year of 20 bots puts about 60,000 recordings into each of 256 folders, which file systems index well. With 4,096
 * folders, a night would have to sync ten times as many, and a small store would consist mostly of folders.
 */
static int folder_digits(enum layout layout)
{
	return layout == LAYOUT_PLAIN ? 1 : 2;
}

struct store_key layout_key(enum layout layout, const struct sha256 *hash)
{
	struct store_key key;
	snprintf(key.text, sizeof key.text, "%.*s/%.*s", folder_digits(layout), hash->text, SHA256_DIGITS, hash->text);
	return key;
}

bool layout_parse_key(const char *key, struct sha256 *hash)
{
	return sha256_parse(path_name(key), hash) && (text_equal(key, layout_key(LAYOUT_COMPRESSED, hash).text) ||
						      text_equal(key, layout_key(LAYOUT_PLAIN, hash).text));
}

bool layout_is_in_plain_folder(const char *key)
{
	return strspn(key, "0123456789abcdef") == 1 && key[1] == '/';
}

struct store_key layout_folder(enum layout layout, size_t index)
{
	assert(index < (layout == LAYOUT_PLAIN ? PLAIN_FOLDER_COUNT : COMPRESSED_FOLDER_COUNT));
	struct store_key key;
	snprintf(key.text, sizeof key.text, "%0*zx/", folder_digits(layout), index);
	return key;
}

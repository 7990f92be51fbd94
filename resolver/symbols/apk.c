/* libarchive is not among the offline program's libraries, and cannot give a member's place in the file. */
#include "resolver/symbols/apk.h"

#include "base/cursor.h"

enum { END_SIZE = 22, ENTRY_SIZE = 46, LOCAL_SIZE = 30, LONGEST_COMMENT = 65535 };

static const bool SWAP = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

static struct error *read_member(struct bytes zip, const uint8_t *entry, struct bytes *out)
{
	struct cursor c = cursor_over(zip);
	struct bytes local;
	TRY(cursor_skip(&c, "a member", load_u32(entry + 42, SWAP)));
	TRY(cursor_bytes(&c, "a member", LOCAL_SIZE, &local));
	TRY(cursor_skip(&c, "a member", (uint64_t)load_u16(local.data + 26, SWAP) + load_u16(local.data + 28, SWAP)));
	return cursor_bytes(&c, "a member", load_u32(entry + 20, SWAP), out);
}

struct error *apk_find_member(struct bytes zip, const char *name, struct bytes *out)
{
	size_t back = END_SIZE;
	while (back <= zip.size && back < END_SIZE + LONGEST_COMMENT &&
	       memcmp(zip.data + zip.size - back, "PK\5\6", 4) != 0)
		back++;
	if (back > zip.size)
		return error_new(ERR_INPUT, "not a zip archive");
	const uint8_t *end = zip.data + zip.size - back;
	struct cursor c = cursor_over(zip);
	TRY(cursor_skip(&c, "the list of members", load_u32(end + 16, SWAP)));
	for (unsigned left = load_u16(end + 10, SWAP); left; left--) {
		struct bytes entry, found;
		TRY(cursor_bytes(&c, "the list of members", ENTRY_SIZE, &entry));
		TRY(cursor_bytes(&c, "a member's name", load_u16(entry.data + 28, SWAP), &found));
		TRY(cursor_skip(&c, "the list of members",
				(uint64_t)load_u16(entry.data + 30, SWAP) + load_u16(entry.data + 32, SWAP)));
		if (found.size == strlen(name) && !memcmp(found.data, name, found.size) &&
		    !load_u16(entry.data + 10, SWAP))
			return read_member(zip, entry.data, out);
	}
	return error_new(ERR_NOT_FOUND, "it stores no %s", name);
}

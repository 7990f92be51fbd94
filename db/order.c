#include "db/order.h"

#include "base/text.h"
#include "db/pg/db.h"
#include "model/order.h"

#define DIGITS "0123456789"

enum { SHORTEST_HASH = 7, LONGEST_HASH = 64 };

/* A hash that happens to have only digits is known by its length, which the machine's other hashes have too. */
static bool is_hash(const char *order, const bool hash_lengths[LONGEST_HASH + 1])
{
	size_t length = strlen(order);
	if (length < SHORTEST_HASH || length > LONGEST_HASH || order[strspn(order, DIGITS "abcdefABCDEF")])
		return false;
	return order[strspn(order, DIGITS)] || hash_lengths[length];
}

struct error *order_place(struct db *db, int64_t machine_id, const char *order, double time, int64_t *position)
{
	static const char sql[] =
		"SELECT (SELECT name FROM run_order WHERE id = order_id), position, min(order_time)"
		" FROM run WHERE machine_id = $1 AND position >= 0 GROUP BY order_id, position ORDER BY position";
	static const char shift[] = "UPDATE run SET position = position + 1 WHERE machine_id = $1 AND position >= $2";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id)), &rows));
	AUTO_FREE char *name = text_as_utf8(order);
	bool hash_lengths[LONGEST_HASH + 1] = { [40] = true };
	size_t count = rows_count(rows), at = count;
	for (size_t i = 0; i < count; i++) {
		const char *other = rows_text(rows, i, 0);
		if (text_equal(other, name)) {
			*position = rows_i64(rows, i, 1);
			return NULL;
		}
		if (is_hash(other, hash_lengths))
			hash_lengths[strlen(other)] = true;
	}
	/* It goes before the first order that is known to be later: by number where both have one, else by time. */
	bool by_time = is_hash(name, hash_lengths);
	for (size_t i = count; i-- > 0;) {
		const char *other = rows_text(rows, i, 0);
		bool numbered = !by_time && !is_hash(other, hash_lengths);
		int later = (numbered ? order_compare(other, name) : 0) ?: COMPARE(rows_double(rows, i, 2), time);
		if (later > 0)
			at = i;
		else if (numbered || by_time)
			break;
	}
	*position = at < count ? rows_i64(rows, at, 1) : count ? rows_i64(rows, count - 1, 1) + 1 : 0;
	return at < count ? db_exec(db, shift, DB_ARGS(db_i64(machine_id), db_i64(*position)), NULL) : NULL;
}

#include "db/arrivals.h"

#include <math.h>

#include "db/pg/db.h"

#define DAY (24.0 * 60 * 60)
/* A run counts as just measured up to this age, and as held up on its way up to that one. */
#define FRESH_SECONDS (3 * DAY)
#define HELD_UP_SECONDS (30 * DAY)
/* Reports without dates take that of their arrival, so in a backfill they are closer together than this. */
#define LEAST_PACE_SECONDS 60

/*
 * So many new orders in a row show that a machine's runs come in order. Fewer do if no run has been out of order, or
 * after many arrivals, since the nth of a shuffled backfill is the newest only once in n times. About one such backfill
 * in 400 passes by chance.
 */
enum { FIRST_STREAK = 7, PERFECT_STREAK = 6, LATER_STREAK = 3, MANY_ARRIVALS = 24 };
/* Bots that work side by side overtake each other by a few orders, which does not end a streak. */
enum { OVERTAKEN_ORDERS = 2 };
/* A step is confirmed within so many more orders. */
enum { CONFIRMING_ORDERS = 5 };
/* That and a bisection fit into so many. For a test that seldom runs, the analysis looks back further. */
enum { RECENT_ORDERS = 16, ANALYSED_ORDERS = 64 };

/* The highest places that have arrived, the highest first. */
struct leaders {
	size_t places[OVERTAKEN_ORDERS + 1], count;
};

/* Returns how many of the leaders are ahead of it. */
static size_t leaders_add(struct leaders *leaders, size_t place)
{
	size_t rank = 0;
	while (rank < leaders->count && leaders->places[rank] > place)
		rank++;
	if (rank > OVERTAKEN_ORDERS || (rank < leaders->count && leaders->places[rank] == place))
		return rank;
	leaders->count = MIN(leaders->count + 1, COUNT_OF(leaders->places));
	for (size_t i = leaders->count - 1; i > rank; i--)
		leaders->places[i] = leaders->places[i - 1];
	leaders->places[rank] = place;
	return rank;
}

/* Sets is_newest. Returns the index from which on the runs have come in order, or SIZE_MAX. */
static size_t mark_newest(struct arrivals *arrivals)
{
	struct leaders leaders = { 0 };
	size_t in_order_from = SIZE_MAX, streak_start = 0, streak = 0;
	bool all_are_newest = true;
	for (size_t i = 0; i < arrivals->list.count; i++) {
		struct arrival *arrival = &arrivals->list.items[i];
		size_t ahead = leaders_add(&leaders, arrival->place);
		arrival->is_newest = !ahead;
		all_are_newest &= arrival->is_newest;
		streak += arrival->is_newest && arrivals->first.items[arrival->place] == i;
		if (ahead > OVERTAKEN_ORDERS) {
			streak_start = i + 1;
			streak = 0;
		}
		if (streak >= (streak_start < MANY_ARRIVALS ? FIRST_STREAK : LATER_STREAK))
			in_order_from = MIN(in_order_from, streak_start);
	}
	return all_are_newest && streak >= PERFECT_STREAK ? 0 : in_order_from;
}

/* Whether it is at most that old, and has a date of its own. */
static bool was_measured_lately(const struct arrivals *arrivals, size_t index, double seconds)
{
	const struct arrival *arrival = &arrivals->list.items[index];
	return index && arrival->accepted - arrival->date <= seconds &&
	       fabs(arrival->date - arrival[-1].date) >= LEAST_PACE_SECONDS;
}

static void mark_live(struct arrivals *arrivals)
{
	size_t in_order_from = mark_newest(arrivals);
	bool is_live = false;
	for (size_t i = 0; i < arrivals->list.count; i++) {
		struct arrival *arrival = &arrivals->list.items[i];
		if (!arrival->is_newest)
			continue;
		is_live = i >= in_order_from || was_measured_lately(arrivals, i, FRESH_SECONDS) ||
			  (is_live && arrival->accepted - arrival->date <= FRESH_SECONDS);
		arrival->is_live = is_live && !arrival->is_copy;
	}
}

struct error *arrivals_load(struct db *db, int64_t machine_id, struct arrivals *out)
{
	/* A queued run arrived with its job, whichever worker finished first. A replaced run's jobs are older. */
	static const char sql[] =
		"SELECT id, order_id, dense_rank() OVER (ORDER BY position, order_id) - 1, end_time,"
		"  coalesce((SELECT max(created_at) FROM job WHERE run_id = run.id AND finished_at >= stored_at),"
		"   stored_at) accepted,"
		"  stored_at,"
		"  EXISTS (SELECT FROM lnt_copy WHERE run_id = run.id AND NOT submitted_here),"
		"  NOT EXISTS (SELECT FROM analysis_due WHERE machine_id = $1)"
		" FROM run"
		" WHERE machine_id = $1"
		" ORDER BY accepted, id";
	SCOPED(rows) rows = NULL;
	TRY(db_query(db, sql, DB_ARGS(db_i64(machine_id)), &rows));
	for (size_t row = 0; row < rows_count(rows); row++) {
		size_t place = rows_u64(rows, row, 2);
		vector_push(&out->list, { .run = rows_i64(rows, row, 0),
					  .order_id = rows_i64(rows, row, 1),
					  .place = place,
					  .date = rows_double(rows, row, 3),
					  .accepted = rows_double(rows, row, 4),
					  .stored = rows_double(rows, row, 5),
					  .is_copy = rows_bool(rows, row, 6) });
		while (out->first.count <= place)
			vector_push(&out->first, SIZE_MAX);
		out->first.items[place] = MIN(out->first.items[place], row);
		out->is_analysed = rows_bool(rows, row, 7);
	}
	mark_live(out);
	return NULL;
}

void arrivals_clear(struct arrivals *arrivals)
{
	vector_clear(&arrivals->list);
	vector_clear(&arrivals->first);
}

static bool is_live_since(const struct arrival *arrival, double time)
{
	return arrival->is_live && arrival->stored >= time;
}

/*
 * The live run from which recent orders are counted back, or NULL if none is new. It is the first new one if the
 * workers have fallen behind, and the last if the new ones are a backfill in order.
 */
static const struct arrival *find_trigger(const struct arrivals *arrivals, double live_since, double seen_until)
{
	const struct arrival *trigger = NULL;
	for (size_t i = 0; i < arrivals->list.count; i++) {
		const struct arrival *arrival = &arrivals->list.items[i];
		if (!is_live_since(arrival, live_since) || arrival->stored <= seen_until)
			continue;
		trigger = arrival;
		if (was_measured_lately(arrivals, i, HELD_UP_SECONDS))
			break;
	}
	return trigger;
}

/* A drift goes on growing, so one that the first live run finds may be years old. Those after it are news. */
static double second_live_run_stored(const struct arrivals *arrivals, double live_since)
{
	size_t live = 0;
	double stored = 0;
	vector_for_each(arrival, &arrivals->list) {
		if (arrival->is_newest && arrival->is_copy)
			live = 0;
		else if (is_live_since(arrival, live_since) && ++live == 2)
			stored = arrival->stored;
	}
	return live >= 2 ? stored : 0;
}

struct news arrivals_news(const struct arrivals *arrivals, double live_since, double seen_until)
{
	const struct arrival *trigger = find_trigger(arrivals, live_since, seen_until), *all = arrivals->list.items;
	struct news news = { .drifts_since = second_live_run_stored(arrivals, live_since) };
	if (!trigger)
		return news;

	/* Going back: the first live run from this order on, and how many orders in between had arrived before it. */
	const struct arrival *witness = NULL, *next = all + arrivals->list.count;
	size_t earlier = 0;
	/* What lies before the first order that arrived can only be a backfill. */
	size_t oldest = MAX(all[0].place, trigger->place - MIN(trigger->place, ANALYSED_ORDERS));
	for (size_t place = arrivals->first.count; place-- > oldest;) {
		for (; next > all && (!next[-1].is_newest || next[-1].place >= place); next--) {
			if (is_live_since(next - 1, live_since)) {
				witness = next - 1;
				earlier = 0;
			}
		}
		const struct arrival *first = all + arrivals->first.items[place];
		if (!witness || (first < witness && ++earlier > CONFIRMING_ORDERS))
			continue;
		if (place + RECENT_ORDERS < trigger->place) {
			if (first->stored <= seen_until)
				vector_push(&news.orders, { first->order_id, trigger->stored });
			continue;
		}
		/* The end of a backfill is news only if it took a live run to confirm it. */
		vector_push(&news.orders, { first->order_id, earlier ? witness->stored : live_since });
	}
	return news;
}

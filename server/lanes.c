#include "server/lanes.h"

#include <pthread.h>

/* Bots seldom try again, so a write may wait long. Monitoring must answer before its caller gives up. */
enum { WRITE_SECONDS = 600, MONITORING_SECONDS = 5 };
enum { LARGE_BODY_BYTES = 16 << 20 };

/* Together, the queues of the reading lanes are well below the server's limit on connections, so writes can connect. */
static const struct turns_opts capacities[LANE_COUNT] = {
	/* A lane without `seconds` takes its time limit from the read budget. */
	[LANE_READS] = { .what = "reads", .at_once = 6, .most_waiting = 256 },
	[LANE_METRICS] = { .what = "metrics", .at_once = 1, .most_waiting = 16, .seconds = MONITORING_SECONDS },
	[LANE_COMPARISONS] = { .what = "comparisons", .at_once = 2, .most_waiting = 16 },
	[LANE_HEALTH] = { .what = "health checks", .at_once = 1, .most_waiting = 64, .seconds = MONITORING_SECONDS },
	[LANE_READ_TOKENS] = { .what = "token checks for reads", .at_once = 1 },
	[LANE_WRITE_TOKENS] = { .what = "token checks for writes", .at_once = 1, .seconds = WRITE_SECONDS },
	[LANE_SMALL_WRITES] = { .what = "small writes", .at_once = 3, .most_waiting = 128, .seconds = WRITE_SECONDS },
	[LANE_SUBMISSIONS] = { .what = "submissions", .at_once = 4, .most_waiting = 128, .seconds = WRITE_SECONDS },
	[LANE_LARGE_WRITES] = { .what = "large writes", .at_once = 2, .most_waiting = 64, .seconds = WRITE_SECONDS },
	[LANE_ADMIN] = { .what = "changes by admins", .at_once = 1, .most_waiting = 64, .seconds = WRITE_SECONDS },
};

/* In each list, the most recently used is last. */
struct lane_state {
	struct turns *turns;
	struct read_budget budget;
	VECTOR(struct db *) idle_connections;
	VECTOR(struct read_process *) idle_processes;
};

static const struct db_settings *database;
static struct lane_state lanes[LANE_COUNT];
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

static size_t places_in(enum lane first, enum lane last)
{
	size_t places = 0;
	for (enum lane lane = first; lane <= last; lane++)
		places += capacities[lane].at_once + capacities[lane].most_waiting;
	return places;
}

/* A burst passes through a token check first, which must not refuse what the lanes behind it have room for. */
static size_t most_waiting_in(enum lane lane)
{
	if (lane == LANE_READ_TOKENS)
		return places_in(LANE_READS, LANE_METRICS);
	if (lane == LANE_WRITE_TOKENS)
		return places_in(LANE_SMALL_WRITES, LANE_ADMIN);
	return capacities[lane].most_waiting;
}

void lanes_open(const struct db_settings *settings, struct read_budget budget)
{
	assert(!database);
	database = settings;
	for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
		struct turns_opts opts = capacities[lane];
		opts.most_waiting = most_waiting_in(lane);
		opts.seconds = opts.seconds > 0 ? opts.seconds : budget.seconds;
		lanes[lane] =
			(struct lane_state){ .turns = turns_new(&opts),
					     .budget = { .memory = budget.memory, .seconds = (unsigned)opts.seconds } };
	}
}

void lanes_close(void)
{
	for (struct lane_state *state = lanes; state < lanes + LANE_COUNT; state++) {
		vector_for_each(db, &state->idle_connections)
			db_close(*db);
		vector_for_each(process, &state->idle_processes)
			read_process_free(*process);
		vector_clear(&state->idle_connections);
		vector_clear(&state->idle_processes);
		turns_free(TAKE(state->turns));
	}
	database = NULL;
}

enum lane lane_of_token(const struct http_route *route)
{
	return route->scope == SCOPE_NONE || http_route_only_reads(route) ? LANE_READ_TOKENS : LANE_WRITE_TOKENS;
}

enum lane lane_of_request(const struct http_route *route, uint64_t body_size)
{
	if (route->scope == SCOPE_NONE)
		return LANE_READ_TOKENS;
	if (http_route_only_reads(route))
		return LANE_READS;
	if (route->scope == SCOPE_ADMIN)
		return LANE_ADMIN;
	if (body_size > LARGE_BODY_BYTES)
		return LANE_LARGE_WRITES;
	/* A route that accepts large bodies may take long even for a short one. */
	return route->body == HTTP_BODY_MEMORY && route->body_limit <= LARGE_BODY_BYTES ? LANE_SMALL_WRITES
											: LANE_SUBMISSIONS;
}

/* NULL if none is idle. */
#define take_idle(list)                                                                    \
	({                                                                                 \
		pthread_mutex_lock(&idle_lock);                                            \
		__auto_type last_ = (list)->count ? (list)->items[--(list)->count] : NULL; \
		pthread_mutex_unlock(&idle_lock);                                          \
		last_;                                                                     \
	})

struct error *lane_read(enum lane lane, http_handler *handle, const struct http_request *request,
			struct http_response *response)
{
	assert(lane <= LANE_COMPARISONS);
	struct lane_state *state = &lanes[lane];
	TRY(turn_begin(state->turns));
	struct read_process *process = take_idle(&state->idle_processes) ?: read_process_new(database, state->budget);
	struct error *err = read_process_run(process, handle, request, response);
	pthread_mutex_lock(&idle_lock);
	vector_push(&state->idle_processes, process);
	pthread_mutex_unlock(&idle_lock);
	turn_end(state->turns);
	return err;
}

struct error *lane_take(enum lane lane, struct db **out)
{
	assert(lane > LANE_COMPARISONS);
	struct lane_state *state = &lanes[lane];
	TRY(turn_begin(state->turns));
	struct db *db = take_idle(&state->idle_connections);
	struct error *err =
		db ? NULL : db_connect_with(database, &(struct db_opts){ .query_seconds = state->budget.seconds }, &db);
	if (err)
		turn_end(state->turns);
	else
		*out = db;
	return err;
}

void lane_return(enum lane lane, struct db *db)
{
	if (!db)
		return;
	pthread_mutex_lock(&idle_lock);
	vector_push(&lanes[lane].idle_connections, db);
	pthread_mutex_unlock(&idle_lock);
	turn_end(lanes[lane].turns);
}

const char *lane_name(enum lane lane)
{
	return capacities[lane].what;
}

struct turn_counts lane_count(enum lane lane)
{
	return turns_count(lanes[lane].turns);
}

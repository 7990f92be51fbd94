#include "web/warming.h"

#include <poll.h>

#include "base/process/interrupt.h"
#include "base/sha256.h"
#include "server/lanes.h"
#include "web/handlers.h"

/* A run with fewer profiles is compared quickly enough. */
enum { LEAST_PROFILES = 100 };
enum { SECONDS_BETWEEN_LOOKS = 10, MOST_LOOKS_BETWEEN_ROUNDS = 64 };

/* Takes over the request. `body` may be NULL. False if it failed. */
static bool ask(http_handler *handle, struct http_request *request, struct buffer *body)
{
	struct http_response response = { 0 };
	request->scope = SCOPE_READ;
	SCOPED(error) err = lane_read(LANE_READS, handle, request, &response);
	if (body)
		buffer_add(body, response.body.data, response.body.size);
	http_response_clear(&response);
	http_request_clear(request);
	return !err;
}

/* Without `before`, the run is compared with its previous one. */
static void ask_for_comparison(int64_t run, int64_t before, const char *detail)
{
	struct http_request request = { 0 };
	vector_push(&request.parameters, { "run", arena_printf(&request.arena, "@%" PRId64, run) });
	vector_push(&request.query, { "detail", detail });
	if (before)
		vector_push(&request.query, { "before", arena_printf(&request.arena, "@%" PRId64, before) });
	ask(get_comparison, &request, NULL);
}

static int64_t number_at(const json_t *row, const char *key)
{
	return json_integer_value(json_object_get(row, key));
}

static bool has_many_profiles(const json_t *overview, int64_t series)
{
	size_t i;
	const json_t *row;
	json_array_foreach(overview, i, row)
		if (number_at(row, "id") == series)
			return number_at(row, "profiles") >= LEAST_PROFILES;
	return false;
}

static json_t *parsed(const struct buffer *text)
{
	return json_loadb((const char *)text->data, text->size, 0, NULL);
}

static void warm_latest_day(const struct buffer *overview_text)
{
	AUTO_BUFFER day_text = { 0 };
	if (!ask(get_daily, &(struct http_request){ 0 }, &day_text))
		return;
	AUTO_JSON overview = parsed(overview_text);
	AUTO_JSON day = parsed(&day_text);
	size_t i;
	const json_t *row;
	json_array_foreach(json_object_get(day, "machines"), i, row) {
		int64_t run = number_at(row, "run");
		if (!run || !has_many_profiles(overview, number_at(row, "machine_id")))
			continue;
		ask_for_comparison(run, number_at(row, "before"), "findings");
		ask_for_comparison(run, 0, "findings");
		ask_for_comparison(run, 0, "lean");
	}
}

/* A new run's analysis and repairs follow it soon, so the rounds are frequent at first and then ever rarer. */
static bool is_round_due(uint64_t looks)
{
	return (looks & (looks - 1)) == 0 || looks % MOST_LOOKS_BETWEEN_ROUNDS == 0;
}

static bool is_readable(int fd, int seconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, seconds * 1000) > 0;
}

static struct error *check_stop(void *stop_fd)
{
	return is_readable(*(const int *)stop_fd, 0) ? error_new(ERR_TRANSIENT, "the server is stopping") : NULL;
}

void warm_comparisons_until(int stop_fd)
{
	struct interrupt_watch watch = { .check = check_stop, .context = &stop_fd };
	interrupt_watch_begin(&watch);
	struct sha256 last_seen = { 0 };
	for (uint64_t looks = 0; !is_readable(stop_fd, SECONDS_BETWEEN_LOOKS);) {
		AUTO_BUFFER overview = { 0 };
		if (!ask(get_overview, &(struct http_request){ 0 }, &overview))
			continue;
		struct sha256 seen = sha256_of(buffer_bytes(&overview));
		looks = sha256_compare(&seen, &last_seen) == 0 ? looks + 1 : 1;
		last_seen = seen;
		if (is_round_due(looks))
			warm_latest_day(&overview);
	}
	interrupt_watch_end(&watch);
}

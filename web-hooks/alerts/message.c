#include "web-hooks/alerts/message.h"

#include "base/clock.h"
#include "base/json_stream.h"
#include "base/net/url.h"
#include "base/packing.h"
#include "server/read_process.h"
#include "views/run_list.h"
#include "web-hooks/alerts/draft.h"

enum { DRAFT_BYTES = 512 << 20, DRAFT_SECONDS = 120 };

/* Runs in the child. The notice comes in the query, and the draft goes back packed. */
static struct error *draft_in_child(struct http_request *request, struct http_response *response)
{
	__attribute__((cleanup(draft_clear))) struct draft draft = { 0 };
	struct notice notice = { .suite = http_query(request, "suite"),
				 .order = http_query(request, "order"),
				 .alert.link = http_query(request, "link") };
	TRY(http_query_integer(request, "id", 0, INT64_MAX, &notice.id));
	TRY(http_query_integer(request, "run", 0, INT64_MAX, &notice.run));
	TRY((notice.run ? draft_run : draft_regressions)(request->db, &notice, &draft));
	pack_text(&response->body, draft.subject);
	pack_text(&response->body, buffer_text(&draft.lines));
	pack_text(&response->body, buffer_text(&draft.members));
	return NULL;
}

static struct error *draft_unpack(struct bytes packed, struct draft *draft)
{
	struct unpacker in = { .cursor = cursor_over(packed) };
	draft->subject = arena_text(&draft->arena, unpack_text(&in));
	buffer_add_text(&draft->lines, unpack_text(&in));
	buffer_add_text(&draft->members, unpack_text(&in));
	return unpack_finish(&in, "an alert's draft");
}

/* For a run or a revision that is too large for the child's budget: the message still says that it happened. */
static struct error *draft_without_details(struct db *db, const struct notice *notice, struct draft *draft)
{
	if (!notice->run) {
		draft->subject = arena_printf(&draft->arena, "regressions confirmed at %s: too many to list",
					      draft_revision(draft, notice));
		stream_text(&draft->members, "suite", notice->suite);
		stream_text(&draft->members, "order", notice->order);
		buffer_add_text(&draft->members, ",\"count\":null,\"regressions\":[]");
		return NULL;
	}
	SCOPED(run_list) list = NULL;
	SCOPED(error) err = run_list_load(db, &(struct run_list_query){ .id = notice->run }, &list);
	if (err)
		return error_is(err, ERR_NOT_FOUND) ? error_new(ERR_NOT_FOUND, "the run has been deleted") : TAKE(err);
	const struct run_summary *run = list->runs.items;
	draft->subject = arena_printf(&draft->arena, "%s: stored, but too large to compare in an alert",
				      draft_run_name(draft, run->machine, run->branch, run->order));
	AUTO_JSON summary = run_summary_json(run);
	stream_value(&draft->members, "run", summary);
	buffer_add_text(&draft->members, ",\"previous\":null,\"summary\":null,\"commits\":null,\"regressed\":[]");
	return NULL;
}

/* A worker may be a thread of the server, so work that grows with the run is done in a child with limits. */
static struct error *draft_within_budget(struct db *db, const struct notice *notice, struct draft *draft)
{
	struct http_request request = { .scope = SCOPE_READ };
	struct http_response response = { 0 };
	const struct http_field fields[] = {
		{ .name = "id", .value = arena_printf(&draft->arena, "%" PRId64, notice->id) },
		{ .name = "run", .value = arena_printf(&draft->arena, "%" PRId64, notice->run) },
		{ .name = "suite", .value = notice->suite },
		{ .name = "order", .value = notice->order },
		{ .name = "link", .value = notice->alert.link },
	};
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (fields[i].value)
			vector_push(&request.query, fields[i]);
	struct read_process *process = read_process_new(
		db_settings_of(db), (struct read_budget){ .memory = DRAFT_BYTES, .seconds = DRAFT_SECONDS });
	SCOPED(error) err = read_process_run(process, draft_in_child, &request, &response);
	if (!err)
		err = draft_unpack(buffer_bytes(&response.body), draft);
	read_process_free(process);
	http_request_clear(&request);
	http_response_clear(&response);
	return error_is(err, ERR_LIMIT) ? draft_without_details(db, notice, draft) : TAKE(err);
}

/* NULL unless the alert has the server's address. */
static const char *page_url(const struct notice *notice, struct arena *arena)
{
	const char *server = notice->alert.link;
	if (!server)
		return NULL;
	if (notice->run)
		return arena_printf(arena, "%s/runs/@%" PRId64, server, notice->run);
	if (!notice->order)
		return arena_printf(arena, "%s/%s", server, notice->suite ? "regressions" : "");
	AUTO_FREE char *order = url_escape(notice->order);
	return arena_printf(arena, "%s/regressions?order=%s", server, order);
}

struct error *message_compose(struct db *db, const struct notice *notice, struct message *message)
{
	__attribute__((cleanup(draft_clear))) struct draft draft = { .subject = "This is a test of an alert" };
	if (notice->run || notice->suite)
		TRY(draft_within_budget(db, notice, &draft));
	const char *url = page_url(notice, &draft.arena);
	if (url)
		buffer_printf(&draft.lines, "\n%s", url);
	message->event = notice->run ? "run" : notice->suite ? "regression" : "test";
	message->subject = arena_text(&message->arena, draft.subject);
	message->text = arena_printf(&message->arena, "%s%s", draft.subject, buffer_text(&draft.lines));

	struct buffer *json = &message->json;
	stream_open(json, NULL, '{');
	stream_text(json, "event", message->event);
	stream_integer(json, "id", notice->id);
	stream_text(json, "sent_at", clock_format(clock_now()).text);
	stream_text(json, "subject", message->subject);
	stream_text(json, "text", message->text);
	stream_text(json, "url", url);
	if (draft.members.size)
		buffer_printf(json, ",%s", buffer_text(&draft.members));
	stream_close(json, '}');
	return NULL;
}

void message_clear(struct message *message)
{
	arena_clear(&message->arena);
	buffer_clear(&message->json);
}

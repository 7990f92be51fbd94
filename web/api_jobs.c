#include "db/pg/rows.h"
#include "db/queue.h"
#include "db/runs/patch_access.h"
#include "web/handlers.h"

enum { LISTED_JOBS = 1000 };

struct error *get_jobs(struct http_request *request, struct http_response *response)
{
	static const char *const wanted[] = { "false", "true", NULL };
	size_t housekeeping = 0;
	TRY(query_word(request, "housekeeping", wanted, &housekeeping));
	struct jobs_query query = { .state = query_text(request, "state"),
				    .kind = query_text(request, "kind"),
				    .housekeeping = housekeeping,
				    .last = LISTED_JOBS };
	TRY(http_query_integer(request, "last", 1, INT32_MAX, &query.last));
	SCOPED(rows) jobs = NULL;
	TRY(jobs_list(request->db, &query, &jobs));
	http_reply_json(response, rows_objects(jobs));
	return NULL;
}

struct error *get_job(struct http_request *request, struct http_response *response)
{
	int64_t id = 0;
	TRY(http_parameter_id(request, "id", &id));
	if (request->patches_only)
		TRY(patch_job_check(request->db, id));
	json_t *job = NULL;
	TRY(job_describe(request->db, id, &job));
	http_reply_json(response, job);
	return NULL;
}

struct error *post_retry(struct http_request *request, struct http_response *response)
{
	int64_t id = 0;
	TRY(http_parameter_id(request, "id", &id));
	TRY(job_retry(request->db, id));
	return get_job(request, response);
}

struct error *get_queue(struct http_request *request, struct http_response *response)
{
	struct queue_health health;
	TRY(queue_health(request->db, &health));
	json_t *object = json_object();
	json_put(object, "queued", json_integer(health.queued));
	json_put(object, "running", json_integer(health.running));
	json_put(object, "failed", json_integer(health.failed));
	json_put(object, "oldest_queued_seconds", json_number(health.oldest_queued_seconds));
	http_reply_json(response, object);
	return NULL;
}

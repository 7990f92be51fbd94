#include "base/packing.h"
#include "server/http_pack.h"
#include "server/reply.h"
#include "views/comparison/kept.h"
#include "views/kept_answers.h"
#include "web/analysed.h"
#include "web/handlers.h"

struct asked_comparison {
	const struct http_request *request;
	const struct comparison_query *query;
};

/* The reply's packed head, and then its body. */
static struct error *make_encoded(struct db *db, const struct answer_recipe *recipe, struct buffer *out)
{
	const struct asked_comparison *asked = recipe->context;
	__attribute__((cleanup(http_response_clear))) struct http_response response = { .content_type = HTTP_JSON };
	AUTO_BUFFER head = { 0 };
	TRY(comparison_text(db, asked->query, &response.body));
	reply_encode(asked->request, &response);
	http_head_pack(&response, &head);
	pack_bytes(out, buffer_bytes(&head));
	pack_bytes(out, buffer_bytes(&response.body));
	return NULL;
}

/* Compressing a comparison takes far longer than recalling it, so that form is kept too. */
static struct error *reply_encoded(const struct asked_comparison *asked, const char *encodings,
				   struct http_response *response)
{
	AUTO_BUFFER question = { 0 };
	AUTO_BUFFER reply = { 0 };
	pack_text(&question, encodings);
	comparison_query_pack(asked->query, &question);
	struct answer_recipe recipe = { .kind = "encoded comparison",
					.question = buffer_bytes(&question),
					.make = make_encoded,
					.context = asked };
	TRY(answer_recall_or_make(asked->request->db, &recipe, &reply));
	struct unpacker in = { .cursor = cursor_over(buffer_bytes(&reply)) };
	struct bytes head = unpack_bytes(&in), body = unpack_bytes(&in);
	TRY(unpack_finish(&in, "a kept reply"));
	buffer_add(&response->body, body.data, body.size);
	return http_head_unpack(head, response);
}

struct error *get_comparison(struct http_request *request, struct http_response *response)
{
	static const char *const details[] = {
		[COMPARISON_FULL] = "full",
		[COMPARISON_FINDINGS] = "findings",
		[COMPARISON_LEAN] = "lean",
		NULL,
	};
	size_t detail = 0;
	TRY(query_word(request, "detail", details, &detail));
	AUTO_VECTOR struct strings metrics = query_texts(request, "metric");
	struct comparison_query query = { .test = query_text(request, "test"),
					  .metrics = metrics,
					  .options = { .detail = detail,
						       .spark_metric = query_text(request, "spark") } };
	TRY(requested_pair(request, &query.before, &query.after));
	TRY(require_analysed_span(request, query.before.id, query.after.id));
	const char *encodings = http_header(request, "Accept-Encoding") ?: "";
	if (strcasestr(encodings, "gzip") && detail != COMPARISON_FINDINGS && !query.test)
		return reply_encoded(&(struct asked_comparison){ request, &query }, encodings, response);
	response->content_type = HTTP_JSON;
	return comparison_text(request->db, &query, &response->body);
}

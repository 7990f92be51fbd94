#include "views/comparison/kept.h"

#include "base/packing.h"
#include "views/comparison/json.h"
#include "views/kept_answers.h"

static void pack_run(struct buffer *out, struct run_ref run)
{
	pack_signed(out, run.id);
	buffer_add_varint(out, run.pooled);
}

static struct run_ref unpack_run(struct unpacker *in)
{
	int64_t id = unpack_signed(in);
	return unpack_number(in) ? pooled_runs(id) : one_run(id);
}

void comparison_query_pack(const struct comparison_query *query, struct buffer *out)
{
	pack_run(out, query->before);
	pack_run(out, query->after);
	pack_text(out, query->test);
	buffer_add_varint(out, query->options.detail);
	pack_text(out, query->options.spark_metric);
	pack_texts(out, query->metrics);
}

/* It sees only the packed query, so an option that is left out of that cannot make two answers pass for one. */
static struct error *compare(struct db *db, const struct answer_recipe *recipe, struct buffer *out)
{
	struct unpacker in = { .cursor = cursor_over(recipe->question) };
	struct comparison_query query = { 0 };
	AUTO_VECTOR struct strings metrics = { 0 };
	query.before = unpack_run(&in);
	query.after = unpack_run(&in);
	query.test = unpack_optional_text(&in);
	query.options.detail = (enum comparison_detail)unpack_number(&in);
	query.options.spark_metric = unpack_optional_text(&in);
	for (size_t left = unpack_count(&in, 1); left; left--)
		vector_push(&metrics, unpack_text(&in));
	query.metrics = metrics;
	TRY(unpack_finish(&in, "a comparison's query"));
	SCOPED(comparison) comparison = NULL;
	TRY(comparison_load(db, &query, &comparison));
	comparison_write(comparison, out);
	return NULL;
}

struct error *comparison_text(struct db *db, const struct comparison_query *query, struct buffer *out)
{
	AUTO_BUFFER question = { 0 };
	comparison_query_pack(query, &question);
	struct answer_recipe recipe = { .kind = "comparison", .question = buffer_bytes(&question), .make = compare };
	return answer_recall_or_make(db, &recipe, out);
}

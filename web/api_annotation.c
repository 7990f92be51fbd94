#include "model/functions/hidden_function.h"
#include "views/annotation/block_graph.h"
#include "views/annotation/cold_rows.h"
#include "views/annotation/marking.h"
#include "web/handlers.h"

static struct error *write_listing(const struct function_request *wanted, const struct part_choice *part, bool folds,
				   struct buffer *out)
{
	struct profile_pick picks[SIDES];
	AUTO_MARKING marking = { 0 };
	SCOPED(annotation) annotation = NULL;
	TRY(marking_find(wanted, part, picks, &marking));
	TRY(annotation_new(picks[BEFORE], picks[AFTER], &annotation));
	marking_apply(&marking, BEFORE, &annotation->before);
	marking_apply(&marking, AFTER, &annotation->after);
	if (folds)
		annotation_fold_cold(annotation);
	annotation_write(annotation, out);
	return NULL;
}

static struct error *write_graph(const struct function_request *wanted, const struct part_choice *part, enum side side,
				 bool folds, struct buffer *out)
{
	struct profile_pick picks[SIDES];
	AUTO_MARKING marking = { 0 };
	SCOPED(annotation) annotation = NULL;
	AUTO_BLOCK_GRAPH graph = { 0 };
	TRY(marking_find(wanted, part, picks, &marking));
	if (pick_is_hidden(picks, side))
		return error_new(ERR_NOT_FOUND, "the %s side has unresolved samples in the function's binary",
				 side_name(side));
	if (!picks[side].symbol)
		return error_new(ERR_NOT_FOUND, "the %s side does not have the function above its threshold",
				 side_name(side));
	TRY(annotation_new((struct profile_pick){ 0 }, picks[side], &annotation));
	marking_apply(&marking, side, &annotation->after);
	TRY(block_graph_build(&annotation->after, folds, &graph));
	block_graph_write(&graph, side, out);
	return NULL;
}

static struct error *write_parts(const struct function_request *wanted, enum division_kind kind, bool folds,
				 struct buffer *out)
{
	SCOPED(division) division = NULL;
	TRY(division_new(wanted, kind, &division));
	TRY(division_fill(division));
	if (folds)
		division_fold_cold(division);
	division_write(division, out);
	return NULL;
}

struct error *get_annotation(struct http_request *request, struct http_response *response)
{
	SCOPED(profile) before = NULL;
	SCOPED(profile) after = NULL;
	size_t kind = 0, side = 0;
	bool folds = false;
	TRY(query_word(request, "by", division_kind_names, &kind));
	TRY(query_word(request, "graph", (const char *const[]){ [BEFORE] = "before", [AFTER] = "after", NULL }, &side));
	TRY(query_flag(request, "hot", &folds));
	TRY(requested_profiles(request, PROFILE_CODE, &before, &after));
	struct function_request wanted = requested_function(request, before, after);
	TRY(query_flag(request, "exact", &wanted.is_exact));
	struct part_choice part = { .parts = { [BY_INLINE] = query_text(request, "inlined"),
					       [BY_LINE] = query_text(request, "line"),
					       [BY_LOOP] = query_text(request, "loop") },
				    .block = query_text(request, "block") };
	if (query_text(request, "by") && query_text(request, "graph"))
		return error_new(ERR_INPUT, "graph: give either it or `by`");
	if (query_text(request, "by"))
		TRY(write_parts(&wanted, (enum division_kind)kind, folds, &response->body));
	else if (query_text(request, "graph"))
		TRY(write_graph(&wanted, &part, (enum side)side, folds, &response->body));
	else
		TRY(write_listing(&wanted, &part, folds, &response->body));
	response->content_type = HTTP_JSON;
	buffer_add_byte(&response->body, '\n');
	return NULL;
}

#include "views/annotation/cold_rows.h"
#include "web/handlers.h"

static struct error *write_listing(const struct function_request *wanted, bool folds, struct buffer *out)
{
	struct profile_pick picks[SIDES];
	SCOPED(annotation) annotation = NULL;
	TRY(function_choose(wanted, picks));
	TRY(annotation_new(picks[BEFORE], picks[AFTER], &annotation));
	if (folds)
		annotation_fold_cold(annotation);
	annotation_write(annotation, out);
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
	size_t kind = 0;
	bool folds = false;
	TRY(query_word(request, "by", division_kind_names, &kind));
	TRY(query_flag(request, "hot", &folds));
	TRY(requested_profiles(request, PROFILE_CODE, &before, &after));
	struct function_request wanted = requested_function(request, before, after);
	TRY(query_flag(request, "exact", &wanted.is_exact));
	TRY(query_text(request, "by") ? write_parts(&wanted, (enum division_kind)kind, folds, &response->body)
				      : write_listing(&wanted, folds, &response->body));
	response->content_type = HTTP_JSON;
	buffer_add_byte(&response->body, '\n');
	return NULL;
}

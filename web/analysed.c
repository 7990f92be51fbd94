#include "web/analysed.h"

#include "db/analysis/analysis.h"
#include "db/analysis/entries_between.h"
#include "web/handlers.h"

static struct error *refuse_if(bool is_due)
{
	return is_due ? error_new(ERR_CONFLICT, "analysed: the latest runs still wait for a worker") : NULL;
}

struct error *require_analysed_series(const struct http_request *request)
{
	bool is_required = false, is_due = false;
	TRY(query_flag(request, "analysed", &is_required));
	if (is_required)
		TRY(analysis_is_due(request->db, query_text(request, "suite"), query_text(request, "machine"),
				    query_text(request, "branch"), &is_due));
	return refuse_if(is_due);
}

struct error *require_analysed_span(const struct http_request *request, int64_t before, int64_t after)
{
	bool is_required = false, is_due = false;
	TRY(query_flag(request, "analysed", &is_required));
	if (is_required)
		TRY(entries_between_are_due(request->db, before, after, &is_due));
	return refuse_if(is_due);
}

/* function_detail.h: one function's cost in two profiles, with its callers and callees. */
#pragma once

#include "model/functions/function_choice.h"

/*
 * Writes openapi.json's ChosenFunction. Here either profile may be NULL, and one that lacks the event is left out.
 * ERR_NOT_FOUND if both lack it, or no function has a name like the request's.
 */
MUST_USE struct error *function_detail_write(const struct function_request *request, struct buffer *out);

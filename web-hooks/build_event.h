/* build_event.h: what an event of Buildbot's HttpStatusPush asks us to pull. Errors name the field. */
#pragma once

#include "web-hooks/hook_body.h"

MUST_USE struct error *hook_read_buildbot(const json_t *body, struct hook_request *out);

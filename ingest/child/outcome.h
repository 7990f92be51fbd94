/* outcome.h: one test's profile, or why it has none, on its way from a limited child to whoever stores it. */
#pragma once

#include "base/process/child.h"
#include "model/profile.h"

/* For the children that read reports, recordings and binaries. */
#define READER_LIMITS \
	((struct child_limits){ .memory = (size_t)(sizeof(void *) > 4 ? 4096 : 1536) << 20, .silence = 600 })

enum { MESSAGE_TASK = 1, MESSAGE_OUTCOME, MESSAGE_SUMMARY, MESSAGE_FIRST_OWN };

struct profile_sink {
	/* Exactly one of the last two is set. They live until it returns. */
	struct error *(*take)(void *context, const char *test, const struct profile *profile, const char *error);
	void *context;
};

/* In the child. Takes over the profile or the error. */
void outcome_send(struct child *parent, const char *test, struct profile *profile, struct error *error);
/* In the parent, for a MESSAGE_OUTCOME. A transient error is returned, so that the whole run is tried again. */
MUST_USE struct error *outcome_deliver(struct bytes message, struct profile_sink sink);

/* For those who need to know only whether a test would get a profile. */
struct summary_sink {
	/* `error` is why it would get none, or NULL. */
	struct error *(*take)(void *context, const char *test, bool has_samples, const char *error);
	void *context;
};

/* The same two for a MESSAGE_SUMMARY. */
void outcome_send_summary(struct child *parent, const char *test, bool has_samples, struct error *error);
MUST_USE struct error *outcome_deliver_summary(struct bytes message, struct summary_sink sink);

/* regressions.h: the status of a step, and its triage. views/regressions.h lists the steps. */
#pragma once

#include "base/error.h"

struct db;
struct rows;

enum step_status {
	STEP_PROVISIONAL, /* It may still turn out to be a spike. */
	STEP_CONFIRMED,	  /* It has lasted longer than the machine's spikes. */
};

/* As the column step.status and the JSON spell it. */
const char *step_status_name(enum step_status status);
enum step_status step_status_named(const char *name);

/* SQL for whether somebody has triaged a row of `step`. */
#define STEP_IS_TRIAGED "(triage <> 'new' OR bug IS NOT NULL OR guilty_commit IS NOT NULL)"
/* What was confirmed or triaged is never erased. */
#define STEP_IS_KEPT "(status = 'confirmed' OR " STEP_IS_TRIAGED ")"

/* SQL for its state. What a later step has undone is fixed, whatever it was marked as, unless it is ignored. */
#define STEP_STATE "CASE WHEN fixed_order_id IS NOT NULL AND triage <> 'ignored' THEN 'fixed' ELSE triage END"

#define TRIAGE_STATES "new", "acknowledged", "ignored", "fixed"

/* ERR_INPUT, naming the choices, unless `word` is NULL or one of them. */
#define CHECK_CHOICE(what, word, ...) check_choice(what, word, (const char *const[]){ __VA_ARGS__, NULL })
MUST_USE struct error *check_choice(const char *what, const char *word, const char *const *choices);

struct triage {
	const int64_t *ids;
	size_t count;
	const char *state;	      /* NULL leaves it. */
	const char *bug;	      /* NULL leaves it and "" clears it. */
	const char *commit, *subject; /* The one that is to blame, likewise. It must be a whole hash. */
};

enum { TRIAGED_ID, TRIAGED_STATE, TRIAGED_FIXED_ORDER, TRIAGED_MUTED, TRIAGED_BUG };

/*
 * All or none: ERR_NOT_FOUND for an unknown id, ERR_INPUT for a state, link or hash that is none. *out gets what each
 * entry now is, which may not be the state that was asked for: rows of id, state, fixed_order, muted and bug.
 */
MUST_USE struct error *regressions_triage(struct db *db, const struct triage *triage, struct rows **out);

/*
 * branch.h: which series a run belongs to, and what it is then called.
 *
 * A series is a suite, a machine and a branch, which is NULL for the main line. A machine's patch runs are kept as one
 * more series, PATCH_BRANCH, which is no history: each has the order try/LABEL, and the push that it replaced
 * try/LABEL~1.
 */
#pragma once

#include "model/suite.h"

#define PATCH_BRANCH "try"
#define PATCH_PREFIX PATCH_BRANCH "/"
#define REPLACED_PUSH "~1"
/* The names of the main line, unless its suite has chosen one. */
#define USUAL_MAIN_BRANCHES "main,master,trunk"

enum { LONGEST_BRANCH = 250 };

/* ERR_INPUT, naming `field`, unless the name can be a branch, or a patch's label. NULL passes. */
MUST_USE struct error *branch_check(const char *field, const char *branch);
MUST_USE struct error *patch_label_check(const char *field, const char *label);

/* Points past refs/heads/, if it starts so. */
const char *branch_without_ref_prefix(const char *branch);
/* The branch without refs/heads/, or NULL if it is the suite's main line. `branch` may be NULL. */
const char *branch_in_suite(const struct suite *suite, const char *branch);

/*
 * The branch for the commits that a merge brought into a series: merged/HASH, with the first digits of the merge's
 * hash, and then /BRANCH unless the series is the main line.
 */
const char *merged_branch(struct arena *arena, const char *merge, const char *into);
/* `branch` may be NULL in both. */
bool branch_is_merged(const char *branch);
/* The BRANCH of such a name, or NULL. */
const char *branch_merged_into(const char *branch);

/* Turns what the sender said into the run's branch and order. Call it after suite_conform(). Twice is harmless. */
void run_settle_branch(const struct suite *suite, struct run *run);
/* The part of that which needs no suite. Call it once. */
void run_settle_patch(struct run *run);

/* MACHINE@ORDER, or on a branch MACHINE@BRANCH/ORDER. The caller frees it. */
char *run_name(const char *machine, const char *branch, const char *order);
/* For people: MACHINE, or MACHINE (BRANCH). */
const char *series_label(struct arena *arena, const char *machine, const char *branch);

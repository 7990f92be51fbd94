/* checkout.h: what a run learns from the git checkout that --repo names, or that the current folder is in. */
#pragma once

#include "cli/command.h"
#include "cli/teaching.h"

struct pending_run;
struct run_labels;

/* git_check() for a folder that the user has named. */
MUST_USE struct error *checkout_check(const char *folder);

/*
 * Settles the run's order, and teaches its commit, or for a patch run finds its fork. A dry run teaches nothing.
 * Without --repo, it fails only if the run cannot be read.
 */
MUST_USE struct error *checkout_link_run(const struct args *args, struct commit_target target,
					 struct pending_run *pending);
/* The same for a run whose report is not at hand, so that only --order counts. New labels are kept in the arena. */
MUST_USE struct error *checkout_link_labels(const struct args *args, struct commit_target target, struct arena *arena,
					    struct run_labels *labels);

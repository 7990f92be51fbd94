/*
 * stored.h: the halves of offline commands that need the database.
 * The service program has the real ones. In the front program, each hands the command line over to the service.
 */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"
#include "model/profile.h"

/* The whole profile of --test in that run. A run with a single profile needs no --test. */
MUST_USE struct error *stored_profile_load(struct args *args, const char *run, struct profile **out);
MUST_USE struct error *diff_stored(struct args *args);
/* Appends the run that the operand names as an LNT report. */
MUST_USE struct error *export_stored_report(struct args *args, struct buffer *out);

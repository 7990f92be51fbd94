/*
 * stored.h: the parts of offline commands that need the database or a server.
 * The service program implements them. In the front program, each executes the service with the same command line.
 */
#pragma once

#include "cli/command.h"
#include "cli/commands/export.h"
#include "db/profiles/profiles.h"

/* The profile of --test in that run. A run with a single profile needs no --test. */
MUST_USE struct error *stored_profile_load(struct args *args, const char *run, enum profile_parts parts,
					   struct profile **out);
MUST_USE struct error *diff_stored(struct args *args);
/* Writes the run that the operand names as an LNT report. */
MUST_USE struct error *export_stored_report(struct args *args, struct export_output *out);

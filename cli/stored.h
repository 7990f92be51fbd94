/*
 * stored.h: the halves of offline commands that need the database.
 * The service program has the real ones. In the front program, each hands the command line over to the service.
 */
#pragma once

#include "cli/command.h"

MUST_USE struct error *annotate_stored(struct args *args);
MUST_USE struct error *diff_stored(struct args *args);
MUST_USE struct error *export_stored(struct args *args);

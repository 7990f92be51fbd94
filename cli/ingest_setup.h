/* ingest_setup.h: the store, the ingester and the workers, as the command line and the environment describe them. */
#pragma once

#include "cli/command.h"
#include "ingest/ingest.h"

#define OPTION_STORE                                                                                         \
	{                                                                                                    \
		.name = "store", .value = "PLACE",                                                           \
		.help = "the artifact store, a folder or s3://BUCKET/PREFIX (or PERFLEDGER_STORE; default: " \
			"in the data folder)"                                                                \
	}
#define OPTION_ALLOW_SOURCE                                                                  \
	{                                                                                    \
		.name = "allow-source", .value = "URL-PREFIX", .repeats = true,              \
		.help = "let hooks name URLs under this prefix (none is allowed by default)" \
	}
#define OPTION_DEBUGINFOD                                                                                 \
	{                                                                                                 \
		.name = "debuginfod", .value = "URL", .repeats = true,                                    \
		.help = "ask this server for missing symbols (or PERFLEDGER_DEBUGINFOD; none by default)" \
	}

/* For a command with OPTION_STORE. */
MUST_USE struct error *store_open_from_args(const struct args *args, struct db *db, struct store **out);

/* Reads whichever of the three options the command has. Call it before starting threads: it starts the nursery. */
MUST_USE struct error *ingester_open(const struct args *args, struct db *db, struct ingester **out);
void ingester_free(struct ingester *ingester);
DEFINE_DROP(ingester, ingester_free)

struct workers;

/* `count` threads with every job handler, each with its own connection. ingest/worker.h stops them. */
MUST_USE struct error *workers_start_from_args(const struct args *args, const struct ingester *ingester, size_t count,
					       bool drain, struct workers **out);

/*
 * faults.h: keeps the fault of one machine's analysis where operators look for faults.
 *
 * It is a failed job that names the machine, whose `due_at` says until when workers leave the machine alone. A second
 * job, which is not listed, comes due then. Both go once the analysis succeeds.
 */
#pragma once

#include "db/analysis/analysis.h"

/* Call it after the rollback. The pause doubles with each fault, from 2 up to 300 seconds. */
MUST_USE struct error *analysis_fault_record(struct db *db, int64_t machine_id, const char *label,
					     const struct error *cause);
/* The machine's, and those of deleted machines. `machine_id` may be 0. */
MUST_USE struct error *analysis_faults_forget(struct db *db, int64_t machine_id);
/* Lets workers try the machine again at once. It waits for no lock. */
MUST_USE struct error *analysis_fault_end_pause(struct db *db, int64_t machine_id);

/* SQL for the end of the pause, or NULL, of the machine whose id is the given expression. */
#define ANALYSIS_PAUSED_UNTIL(machine_id) \
	"(SELECT max(due_at) FROM job WHERE " ANALYSIS_FAULT_OF(machine_id) " AND state = 'failed')"
#define ANALYSIS_FAULT_OF(machine_id) \
	"kind = '" ANALYSIS_JOB "' AND payload = jsonb_build_object('machine', " machine_id ")"

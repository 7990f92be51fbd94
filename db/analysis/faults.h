/*
 * faults.h: records that a machine's analysis failed, as a failed job, so that `jobs` and the monitoring show it.
 *
 * That job names the machine, and workers skip the machine until its `due_at`. A second job, which is not listed, comes
 * due at that time and retries. Both are deleted once the analysis succeeds.
 */
#pragma once

#include "db/analysis/analysis.h"

/* Call it after the rollback. The pause doubles with each fault, from 2 up to 300 seconds. */
MUST_USE struct error *analysis_fault_record(struct db *db, int64_t machine_id, const char *label,
					     const struct error *cause);
/* Deletes the jobs of this machine, and those of machines that no longer exist. `machine_id` may be 0. */
MUST_USE struct error *analysis_faults_forget(struct db *db, int64_t machine_id);
/* Lets workers try the machine again at once. It waits for no lock. */
MUST_USE struct error *analysis_fault_end_pause(struct db *db, int64_t machine_id);

/* SQL for the end of the pause, or NULL, of the machine whose id is the given expression. */
#define ANALYSIS_PAUSED_UNTIL(machine_id) \
	"(SELECT max(due_at) FROM job WHERE " ANALYSIS_FAULT_OF(machine_id) " AND state = 'failed')"
#define ANALYSIS_FAULT_OF(machine_id) \
	"kind = '" ANALYSIS_JOB "' AND payload = jsonb_build_object('machine', " machine_id ")"

#include "ingest/lnt/run_copy.h"

#include "base/log.h"
#include "db/pg/db.h"
#include "db/renames/series.h"
#include "db/runs/cleanup.h"
#include "db/runs/deletion.h"
#include "db/runs/run_writer.h"
#include "db/runs/runs.h"
#include "formats/report/report.h"
#include "ingest/lnt/remote_profile.h"

struct error *lnt_move_misfiled_runs(struct lnt_copier *copier, struct lnt_namesakes *namesakes,
				     struct lnt_remote_machine *machine)
{
	AUTO_VECTOR struct run_ids misfiled = { 0 };
	TRY(lnt_pairing_misfiled_runs(copier->db, namesakes, machine, &misfiled));
	vector_for_each(run, &machine->runs) {
		struct lnt_copy_state state;
		TRY(lnt_copy_find(copier->db, &run->copy, &state));
		if (state.current && state.run && !state.submitted_here && state.machine != machine->local_id)
			vector_push(&misfiled, state.run);
	}
	if (!misfiled.count)
		return NULL;
	TRY(lnt_pairing_create(copier->db, namesakes, machine));
	TRY(machine_take_runs(copier->db, machine->local_id, misfiled.items, misfiled.count));
	copier->pull->moved += misfiled.count;
	return NULL;
}

static struct error *load_test_ids(struct lnt_copier *copier)
{
	AUTO_JSON reply = NULL;
	TRY(lnt_remote_json(copier->remote, "tests", &reply));
	size_t index;
	json_t *test;
	json_array_foreach(json_object_get(reply, "tests"), index, test) {
		size_t number = names_add(&copier->test_names, json_get_text(test, "name") ?: "");
		if (number == copier->test_ids.count)
			vector_add(&copier->test_ids);
		copier->test_ids.items[number] = json_get_integer(test, "id");
	}
	return NULL;
}

/* 0 if LNT does not list the test. */
static struct error *find_test_id(struct lnt_copier *copier, const char *test, int64_t *out)
{
	size_t number;
	if (!names_find(&copier->test_names, test, NULL))
		TRY(load_test_ids(copier));
	*out = names_find(&copier->test_names, test, &number) ? copier->test_ids.items[number] : 0;
	return NULL;
}

static struct error *copy_profiles(struct lnt_copier *copier, int64_t remote_run, const struct run *run,
				   struct run_writer *writer)
{
	for (size_t i = 0; i < run->tests.count; i++) {
		const char *test = run->tests.items[i].name;
		int64_t test_id;
		TRY(find_test_id(copier, test, &test_id));
		log_progress("%s@%s: looking for profiles, test %zu of %zu", run->machine, run->order, i + 1,
			     run->tests.count);
		SCOPED(profile) profile = NULL;
		SCOPED(error)
		err = lnt_remote_profile(copier->remote, remote_run, test_id, test, &profile);
		if (error_is(err, ERR_TRANSIENT))
			return TAKE(err);
		if (err)
			log_warning("%s@%s: %s: no profile: %s", run->machine, run->order, test, error_text(err));
		if (profile || err)
			TRY(run_writer_add_profile(writer, test, profile, err ? error_text(err) : NULL));
	}
	return NULL;
}

/* One of LNT's runs that is not known to be here. */
struct incoming {
	struct lnt_copier *copier;
	struct lnt_namesakes *namesakes;
	struct lnt_remote_machine *machine;
	const struct lnt_run *listed;
	struct lnt_copy_state state;
	struct run *run;
	struct lnt_local_runs local_runs;
};

static bool has_namesakes(const struct incoming *incoming)
{
	return incoming->namesakes->machines.count > 1;
}

/* *out is the same run as it was submitted here, or NULL. */
static struct error *find_same_run(const struct incoming *incoming, const struct lnt_local_run **out)
{
	*out = NULL;
	vector_for_each(local, &incoming->local_runs) {
		if (local->is_matched)
			continue;
		SCOPED(run) ours = NULL;
		TRY(run_load(incoming->copier->db, one_run(local->run), &ours));
		if (run_same_results(ours, incoming->run) &&
		    !lnt_fields_match_namesake(incoming->namesakes, incoming->machine, ours->machine_fields)) {
			*out = local;
			break;
		}
	}
	return NULL;
}

/*
 * If LNT has several machines of the name, the run moves to the one that LNT has it on. Otherwise it stays where it is.
 */
static struct error *keep_same_run(struct incoming *incoming, const struct lnt_local_run *same_run)
{
	struct lnt_copier *copier = incoming->copier;
	if (has_namesakes(incoming) && same_run->machine != incoming->machine->local_id) {
		TRY(lnt_pairing_create(copier->db, incoming->namesakes, incoming->machine));
		TRY(machine_take_runs(copier->db, incoming->machine->local_id, &same_run->run, 1));
		copier->pull->moved++;
	}
	TRY(lnt_copy_record(copier->db, &incoming->listed->copy, same_run->run, true));
	copier->pull->present++;
	return NULL;
}

/* The runs that are here already at the incoming run's order. */
struct existing {
	int64_t outdated;  /* Our copy of the run that LNT has replaced with this one, or 0. */
	int64_t unmatched; /* A run on its machine that LNT does not have, or 0. */
	bool any;	   /* Its machine has a run there. */
	bool replaceable;  /* LNT has replaced all of those with this one. */
};

static struct existing summarize_existing(const struct incoming *incoming)
{
	struct existing found = { 0 };
	bool only_its_copies = true;
	vector_for_each(local, &incoming->local_runs) {
		bool is_outdated = local->run == incoming->state.run && local->is_copy;
		if (is_outdated)
			found.outdated = local->run;
		if (local->machine != incoming->machine->local_id)
			continue;
		if (!local->is_matched)
			found.unmatched = local->run;
		found.any = true;
		found.replaceable |= is_outdated;
		only_its_copies &= is_outdated || (local->is_copy && !local->is_on_merged_machine);
	}
	found.replaceable &= only_its_copies && !incoming->listed->shares_order;
	return found;
}

/* Whether a record without a run can only mean that the run was deleted here. */
static bool was_deleted_here(const struct incoming *incoming, const struct existing *existing)
{
	return incoming->state.current && !incoming->listed->follows_namesake && !existing->unmatched;
}

static struct error *write_copy(struct incoming *incoming, enum merge_rule merge)
{
	struct lnt_copier *copier = incoming->copier;
	const struct lnt_copy *copy = &incoming->listed->copy;
	struct run *run = incoming->run;
	TRY(lnt_pairing_create(copier->db, incoming->namesakes, incoming->machine));
	run->machine = incoming->machine->local_name;
	run->machine_id = incoming->machine->local_id;

	SCOPED(transaction) transaction = NULL;
	SCOPED(run_writer) writer = NULL;
	struct run_receipt receipt;
	TRY(db_begin(copier->db, &transaction));
	TRY(run_writer_begin(copier->db, run, &(struct run_options){ .merge = merge, .select_machine = SELECT_UPDATE },
			     &writer));
	if (!copier->pull->without_profiles)
		TRY(copy_profiles(copier, copy->remote_run, run, writer));
	TRY(run_writer_finish(writer, &receipt));
	TRY(lnt_copy_record(copier->db, copy, receipt.run_id, false));
	TRY(db_commit(TAKE(transaction)));
	if (receipt.warning)
		log_warning("run %" PRId64 ": %s", receipt.run_id, receipt.warning);
	if (receipt.rename_warning)
		log_warning("run %" PRId64 ": %s", receipt.run_id, receipt.rename_warning);
	copier->pull->copied++;
	copier->pull->profiles += receipt.profiles;
	return NULL;
}

/* Records the run as dealt with. `kept` is an earlier copy that stays in its place, or 0. */
static struct error *skip_run(struct incoming *incoming, int64_t kept)
{
	TRY(lnt_copy_record(incoming->copier->db, &incoming->listed->copy, kept, false));
	incoming->copier->pull->present++;
	return NULL;
}

static struct error *store_or_skip(struct incoming *incoming)
{
	struct db *db = incoming->copier->db;
	const struct lnt_run *listed = incoming->listed;
	const struct lnt_local_run *same_run;
	struct existing existing = summarize_existing(incoming);
	if (existing.outdated && !incoming->run->tests.count) {
		log_warning("LNT's run %" PRId64 " has no results now, so it does not replace the run %" PRId64 " here",
			    listed->copy.remote_run, existing.outdated);
		return skip_run(incoming, existing.outdated);
	}
	TRY(find_same_run(incoming, &same_run));
	if (!same_run && existing.replaceable)
		return write_copy(incoming, MERGE_REPLACE);
	if (existing.outdated)
		TRY(runs_delete(db, &existing.outdated, 1) ?: cleanup_queue(db, CLEANUP_ROWS));
	if (same_run)
		return keep_same_run(incoming, same_run);
	if (was_deleted_here(incoming, &existing))
		return skip_run(incoming, 0);
	/*
	 * If each side has one run of this machine and order, they are of the same night. Ours is kept, as it has the
	 * recordings.
	 */
	if (existing.unmatched && !existing.outdated && !listed->shares_order && !has_namesakes(incoming)) {
		log_warning("LNT's run %" PRId64 " was not copied: %s@%s is the run %" PRId64
			    " here, which has other results",
			    listed->copy.remote_run, incoming->machine->local_name, incoming->run->order,
			    existing.unmatched);
		return skip_run(incoming, 0);
	}
	return write_copy(incoming, existing.any || listed->shares_order ? MERGE_APPEND : MERGE_REJECT);
}

static struct error *fetch_and_store(struct incoming *incoming)
{
	struct lnt_copier *copier = incoming->copier;
	const struct lnt_copy *copy = &incoming->listed->copy;
	AUTO_FREE char *path = xasprintf("runs/%" PRId64, copy->remote_run);
	AUTO_ANSWER answer = { 0 };
	SCOPED(report) report = NULL;
	TRY(lnt_remote_get(copier->remote, path, &answer));
	TRY(report_read(buffer_bytes(&answer.body), copier->suite->name, &report));
	incoming->run = report->run;
	incoming->run->suite = copier->suite->name;
	TRY(suite_conform(copier->suite, incoming->run));
	const struct lnt_place place = {
		.suite_id = copier->suite->id,
		.machine = incoming->machine->local_id,
		.machine_name = incoming->namesakes->name,
		.order = incoming->run->order,
	};
	struct error *err =
		lnt_local_runs_at(copier->db, copy, &place, &incoming->local_runs) ?: store_or_skip(incoming);
	vector_clear(&incoming->local_runs);
	return err;
}

static bool needs_no_copy(const struct lnt_copy_state *state)
{
	return state->current && !state->unexplained;
}

struct error *lnt_copy_run(struct lnt_copier *copier, struct lnt_namesakes *namesakes,
			   struct lnt_remote_machine *machine, const struct lnt_run *listed)
{
	struct incoming incoming = { .copier = copier, .namesakes = namesakes, .machine = machine, .listed = listed };
	TRY(lnt_copy_find(copier->db, &listed->copy, &incoming.state));
	if (!needs_no_copy(&incoming.state)) {
		SCOPED(error) err = fetch_and_store(&incoming);
		/* Another pull may have been quicker. */
		if (error_is(err, ERR_CONFLICT))
			TRY(lnt_copy_find(copier->db, &listed->copy, &incoming.state));
		if (!needs_no_copy(&incoming.state))
			return TAKE(err);
	}
	copier->pull->present++;
	return NULL;
}

#include "ingest/lnt/pull.h"

#include "base/log.h"
#include "base/net/url.h"
#include "base/text.h"
#include "db/analysis/analysis.h"
#include "formats/lnt/fields.h"
#include "ingest/lnt/baseline_copy.h"
#include "ingest/lnt/suite_copy.h"

static void copier_clear(struct lnt_copier *copier)
{
	suite_free(copier->suite);
	names_clear(&copier->test_names);
	vector_clear(&copier->test_ids);
}

static struct error *add_machine(struct lnt_remote *remote, json_t *listed, struct lnt_namesakes *namesakes)
{
	struct lnt_remote_machine *machine = vector_add(&namesakes->machines);
	*machine = (struct lnt_remote_machine){ .id = json_get_integer(listed, "id"),
						.fields = lnt_machine_fields(listed) };
	AUTO_FREE char *path = xasprintf("machines/%" PRId64, machine->id);
	AUTO_JSON reply = NULL;
	TRY(lnt_remote_json(remote, path, &reply));
	size_t index;
	json_t *run;
	json_array_foreach(json_object_get(reply, "runs"), index, run) {
		const struct lnt_copy copy = {
			.source = namesakes->source,
			.remote_run = json_get_integer(run, "id"),
			.fingerprint = arena_printf(&namesakes->arena, "%s %s", json_get_text(run, "start_time") ?: "",
						    json_get_text(run, "end_time") ?: ""),
		};
		vector_push(&machine->runs, { .copy = copy, .order = json_get_integer(run, "order_id") });
	}
	return NULL;
}

struct run_on_machine {
	struct lnt_run *run;
	int64_t machine;
};

static int compare_orders(const void *a, const void *b)
{
	return COMPARE(((const struct run_on_machine *)a)->run->order, ((const struct run_on_machine *)b)->run->order);
}

static void note_same_order(const struct run_on_machine *one, const struct run_on_machine *other)
{
	if (other->machine == one->machine)
		one->run->shares_order = true;
	else if (other->machine < one->machine || other->run->copy.remote_run < one->run->copy.remote_run)
		one->run->follows_namesake = true;
}

static void note_shared_orders(struct lnt_namesakes *namesakes)
{
	AUTO_VECTOR VECTOR(struct run_on_machine) all = { 0 };
	vector_for_each(machine, &namesakes->machines)
		vector_for_each(run, &machine->runs)
			vector_push(&all, { .run = run, .machine = machine->id });
	vector_sort(&all, compare_orders);
	vector_for_each(one, &all) {
		for (struct run_on_machine *earlier = one; earlier > all.items && !compare_orders(earlier - 1, one);) {
			note_same_order(one, --earlier);
			note_same_order(earlier, one);
		}
	}
}

static struct error *copy_runs(struct lnt_copier *copier, struct lnt_namesakes *namesakes,
			       struct lnt_remote_machine *machine)
{
	vector_for_each(run, &machine->runs) {
		log_progress("%s: run %td of %zu", namesakes->name, run - machine->runs.items + 1, machine->runs.count);
		SCOPED(error)
		err = error_wrap(lnt_copy_run(copier, namesakes, machine, run), "LNT's run %" PRId64,
				 run->copy.remote_run);
		if (error_is(err, ERR_TRANSIENT))
			return TAKE(err);
		if (err)
			log_error("%s", error_text(err));
		copier->pull->failed += err != NULL;
	}
	return NULL;
}

static const char *name_of(const json_t *machine)
{
	return json_get_text(machine, "name") ?: "";
}

/* Copies those of LNT's machines that have the name. */
static struct error *copy_namesakes(struct lnt_copier *copier, const char *source, const char *name,
				    const json_t *machines)
{
	AUTO_LNT_NAMESAKES namesakes = { .source = source, .name = name, .suite_id = copier->suite->id };
	for (size_t i = 0; i < json_array_size(machines); i++)
		if (text_equal(name_of(json_array_get(machines, i)), name))
			TRY(add_machine(copier->remote, json_array_get(machines, i), &namesakes));
	note_shared_orders(&namesakes);
	TRY(lnt_pairing_find(copier->db, &namesakes));
	/*
	 * Misfiled runs are moved before any is copied, so that no run is mistaken for the duplicate of a namesake's.
	 */
	vector_for_each(machine, &namesakes.machines)
		TRY(lnt_move_misfiled_runs(copier, &namesakes, machine));
	vector_for_each(machine, &namesakes.machines)
		TRY(copy_runs(copier, &namesakes, machine));
	return NULL;
}

struct error *lnt_pull(struct lnt_remote *remote, struct db *db, struct lnt_pull *pull)
{
	__attribute__((cleanup(copier_clear))) struct lnt_copier copier = { .remote = remote, .db = db, .pull = pull };
	AUTO_FREE char *source = url_for_message(remote->api);
	AUTO_JSON reply = NULL;
	AUTO_NAMES names = { 0 };
	AUTO_VECTOR VECTOR(int64_t) ids = { 0 };
	TRY(lnt_copy_suite(remote, db, &copier.suite));
	TRY(lnt_remote_json(remote, "machines", &reply));
	const json_t *machines = json_object_get(reply, "machines");
	for (size_t i = 0; i < json_array_size(machines); i++) {
		names_add(&names, name_of(json_array_get(machines, i)));
		vector_push(&ids, json_get_integer(json_array_get(machines, i), "id"));
	}
	TRY(lnt_pairing_keep_only(db, source, ids.items, ids.count));

	size_t index;
	vector_for_each(name, &names.list)
		if (!pull->machines.count || text_find(*name, pull->machines.items, pull->machines.count, &index))
			TRY(copy_namesakes(&copier, source, *name, machines));
	vector_for_each(wanted, &pull->machines)
		if (!names_find(&names, *wanted, NULL))
			return error_new(ERR_NOT_FOUND, "LNT has no machine named '%s'", *wanted);
	TRY(lnt_copy_baselines(&copier));
	/* What the copies confirm by themselves is then known, and is not put down to the next live run. */
	return analysis_catch_up_now(db);
}

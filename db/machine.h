/*
 * machine.h: the machines that send runs. A machine belongs to a suite. After a split, several share a name.
 *
 * The table has a row for each series (model/branch.h), so an id stands for a machine's main line, one of its branches
 * or its patch runs. Those rows share the machine's name.
 */
#pragma once

#include "model/branch.h"

struct db;
struct rows;

/* SQL for whether a row of `machine` is a history, and not its patch runs. */
#define IS_HISTORY(machine) machine ".branch IS DISTINCT FROM '" PATCH_BRANCH "'"
/* SQL for whether it is on a branch, which may be NULL for any, the name of its suite's main line, or ~ for that. */
/* clang-format off */
#define IS_ON_BRANCH(machine, branch) \
	"(" branch " IS NULL OR " machine ".branch = " branch " OR " machine ".branch IS NULL AND " branch " = ANY (" \
	"(SELECT coalesce(string_to_array(main_branch, '~'), '{" USUAL_MAIN_BRANCHES "}') || '~'::text" \
	" FROM suite own WHERE own.id = " machine ".suite_id)::text[]))"
/* clang-format on */

/* What to do if a run's machine fields contradict the stored ones. New fields are always merged in. */
enum select_machine {
	SELECT_MATCH,  /* Refuse the run. */
	SELECT_UPDATE, /* Take the new values, and keep the change as history. */
	SELECT_SPLIT,  /* Add another machine of the same name. */
};

/* From "match", "update" or "split". NULL leaves *out alone. ERR_INPUT for another word. */
MUST_USE struct error *select_machine_parse(const char *word, enum select_machine *out);

/*
 * By name, or else by id. `suite` may be NULL for any. Without `branch`, it is the main line if there is one.
 * ERR_NOT_FOUND if there is none, and ERR_CONFLICT, with their ids, if several have the name.
 */
MUST_USE struct error *machine_find(struct db *db, const char *suite, const char *name, const char *branch,
				    int64_t *id);
/* The series that the run's machine has on a branch, or for NULL its main line. *id is 0 if that has no runs. */
MUST_USE struct error *machine_find_sibling(struct db *db, int64_t run, const char *branch, int64_t *id);

/* As machine_find(), for all of a machine and not one series. The id is one for machine_series(). */
MUST_USE struct error *machine_find_whole(struct db *db, const char *suite, const char *name, int64_t *id);

enum { SERIES_ROW_ID, SERIES_ROW_SUITE_ID, SERIES_ROW_SUITE, SERIES_ROW_NAME, SERIES_ROW_BRANCH };
/*
 * What is renamed or deleted with this series: all of its suite and name, by branch, the main line last. If another
 * series is a main line of that name, the rest belong to that one, and this one goes alone.
 */
MUST_USE struct error *machine_series(struct db *db, int64_t id, struct rows **out);

/* Gives the series these fields and no others, and keeps changed values as history. Its runs keep theirs. */
MUST_USE struct error *machine_replace_fields(struct db *db, int64_t id, const char *name, json_t *fields);

/* Whether no field has different values in the two objects. */
bool machine_fields_agree(const json_t *a, const json_t *b);

/* A field that a run gives another value than its machine has. */
struct field_change {
	const char *field;
	json_t *before; /* A reference of its own. The other two point into the run. */
	const json_t *after;
};

struct field_changes VECTOR_OF(struct field_change);

/* For db/runs/run_writer.c: the machine that a run goes to. A zeroed choice is empty. */
struct machine_choice {
	int64_t id;	/* 0 for a new one. */
	json_t *fields; /* With the run's merged in. */
	struct field_changes changes;
};
/* Replaces *out. ERR_CONFLICT if the rule forbids a change, or if the run's machine_id has been deleted or renamed. */
MUST_USE struct error *machine_choose(struct db *db, int64_t suite_id, const struct run *run, enum select_machine rule,
				      struct machine_choice *out);
/* ERR_CONFLICT if the run contradicts one of these fields of its machine. */
MUST_USE struct error *machine_check_fields(const struct run *run, const json_t *fields);
/* Gives a new machine its id. */
MUST_USE struct error *machine_save(struct db *db, int64_t suite_id, const char *name, const char *branch,
				    struct machine_choice *choice);
MUST_USE struct error *machine_save_changes(struct db *db, const struct machine_choice *choice, int64_t run,
					    double time);
void machine_choice_clear(struct machine_choice *choice);

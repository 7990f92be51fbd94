/* form.h: one format of one harness, and what the readers of all formats share. */
#pragma once

#include "formats/harnesses/results.h"

typedef struct error *file_reader(struct results *results, struct bytes content, void *context);

struct harness_form {
	bool is_console; /* It is meant for people, and has rounded numbers. */
	bool (*recognise)(struct bytes text);
	file_reader *read_file;
	/* In its place, where a test's name depends on the run's other files of this form. */
	struct error *(*read_together)(struct results *results, struct harness_files files);
};

extern const struct harness_form google_benchmark_form, hyperfine_form, pytest_benchmark_form, perf_stat_form,
	criterion_files_form, criterion_messages_form, criterion_console_form, go_test_form, libtest_form;

/* perf stat's lines for single processors or intervals. */
bool perf_stat_is_split(struct bytes text);

/* Calls `read` for each file, which errors and warnings then name. */
MUST_USE struct error *read_each_file(struct results *results, struct harness_files files, file_reader *read,
				      void *context);

/* Whether it is a JSON object with this key, at any depth, near its start. */
bool json_mentions(struct bytes text, const char *key);
/* Visits the entries of the object's list `key`, with only a few in memory at a time. `tree` starts empty. */
MUST_USE struct error *json_read_list(struct bytes text, const char *key, struct tree *tree, entry_visitor *visit,
				      void *context);
/* The member's text, or NULL unless it is a string. */
const char *value_text_at(const struct value *object, const char *key);
/* NaN unless it is a number. */
double value_number_at(const struct value *object, const char *key);
/* ERR_INPUT unless the member is a list of numbers. */
MUST_USE struct error *value_need_numbers(const struct value *object, const char *key, const struct value **out);

/* How many of the unit, such as "ms", make a second. 0 for any other word. */
double units_per_second(const char *unit);

/*
 * Gives the latest result the object's list of numbers as samples of the metric. Of more than MOST_REPETITIONS, it
 * takes that many, evenly spread by rank: the smallest and the median are among them.
 */
MUST_USE struct error *read_samples(struct results *results, const struct value *object, const char *key,
				    const char *metric);

#include "db/run.h"

struct run *run_new(void)
{
	struct run *run = NEW(struct run);
	run->machine_fields = json_object();
	run->fields = json_object();
	return run;
}

void run_free(struct run *run)
{
	if (!run)
		return;
	vector_for_each(test, &run->tests)
		vector_clear(&test->measurements);
	vector_clear(&run->tests);
	names_clear(&run->test_names);
	names_clear(&run->metric_names);
	json_decref(run->machine_fields);
	json_decref(run->fields);
	arena_clear(&run->arena);
	free(run);
}

struct test_result *run_test(struct run *run, const char *name)
{
	size_t number = names_add(&run->test_names, name);
	if (number == run->tests.count)
		vector_add(&run->tests)->name = run->test_names.list.items[number];
	return &run->tests.items[number];
}

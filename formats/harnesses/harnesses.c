#include "formats/harnesses/form.h"

enum { CRITERION_FILES };

static const struct harness_form *const forms[] = {
	[CRITERION_FILES] = &criterion_files_form,
	&google_benchmark_form,
	&hyperfine_form,
	&pytest_benchmark_form,
	&perf_stat_form,
	&criterion_messages_form,
	&criterion_console_form,
	&go_test_form,
	&libtest_form,
};

unsigned harness_forms_in(struct bytes text)
{
	unsigned found = 0;
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		found |= (unsigned)forms[i]->recognise(text) << i;
	return found;
}

bool harness_forms_are_criterion_files(unsigned found)
{
	return found == 1U << CRITERION_FILES;
}

enum exactness { FROM_DATA, FROM_CONSOLE, FROM_LOG, EXACTNESSES };

static enum exactness exactness_of(const struct harness_form *form, const struct harness_file *file)
{
	return file->is_log ? FROM_LOG : form->is_console ? FROM_CONSOLE : FROM_DATA;
}

struct error *harnesses_read(struct builder *builder, struct harness_files files)
{
	AUTO_RESULTS results = { .builder = builder };
	for (enum exactness exactness = 0; exactness < EXACTNESSES; exactness++) {
		for (size_t i = 0; i < COUNT_OF(forms); i++) {
			AUTO_VECTOR struct harness_files chosen = { 0 };
			vector_for_each(file, &files)
				if (file->forms >> i & 1 && exactness_of(forms[i], file) == exactness)
					vector_push(&chosen, *file);
			size_t before = results.list.count + builder->report->warnings.count;
			TRY(forms[i]->read_file ? read_each_file(&results, chosen, forms[i]->read_file, NULL)
						: forms[i]->read_together(&results, chosen));
			if (chosen.count && results.list.count + builder->report->warnings.count == before)
				builder_warn(builder, chosen.items[0].name, "it has no results");
		}
		TRY(results_join_run(&results, exactness != FROM_DATA));
	}
	return NULL;
}

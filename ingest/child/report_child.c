#include "ingest/child/report_child.h"

#include "base/packing.h"
#include "formats/lnt/profile.h"
#include "ingest/sources/file_names.h"

enum { MESSAGE_REPORT = MESSAGE_FIRST_OWN };

static struct error *read_in_child(struct child *parent)
{
	AUTO_BUFFER task = { 0 };
	uint32_t type;
	TRY(child_receive(parent, &type, &task));
	struct unpacker in = { .cursor = cursor_over(buffer_bytes(&task)) };
	const char *suite = unpack_optional_text(&in);
	AUTO_VECTOR struct strings unknown_metrics = { 0 };
	for (size_t count = unpack_count(&in, 1); count; count--)
		vector_push(&unknown_metrics, unpack_text(&in));
	AUTO_VECTOR VECTOR(struct report_file) files = { 0 };
	while (!in.error && cursor_left(&in.cursor)) {
		struct report_file *file = vector_add(&files);
		file->path = unpack_text(&in);
		file->name = unpack_text(&in);
		file->is_log = is_log_name(file->name);
		file->is_named_as_results = has_results_word(file->name);
	}
	TRY(unpack_finish(&in, "the list of reports"));

	SCOPED(report) report = NULL;
	AUTO_BUFFER packed = { 0 };
	TRY(report_read_files(files.items, files.count, suite, unknown_metrics, &report));
	report_pack(report, &packed);
	child_send(parent, MESSAGE_REPORT, buffer_bytes(&packed));
	buffer_clear(&packed);
	vector_for_each(test, &report->run->tests) {
		struct profile *profile = NULL;
		if (!test->lnt_profile.size)
			continue;
		struct error *err =
			error_wrap(lnt_profile_read(test->lnt_profile, test->name, &profile), "the embedded profile");
		outcome_send(parent, test->name, profile, err);
	}
	return NULL;
}

static struct error *receive_report(const struct manifest *manifest, struct strings unknown_metrics,
				    struct report_child *report_child)
{
	AUTO_BUFFER message = { 0 };
	uint32_t type;
	pack_text(&message, manifest->labels.suite);
	pack_texts(&message, unknown_metrics);
	vector_for_each(file, &manifest->files) {
		if (file->role == ROLE_REPORT) {
			pack_text(&message, file->path);
			pack_text(&message, file->name);
		}
	}
	TRY(child_start(read_in_child, READER_LIMITS, &report_child->child));
	child_send(report_child->child, MESSAGE_TASK, buffer_bytes(&message));
	TRY(child_receive(report_child->child, &type, &message));
	return report_unpack(buffer_bytes(&message), &report_child->report);
}

struct error *report_child_start(const struct manifest *manifest, struct strings unknown_metrics,
				 struct report_child **out)
{
	SCOPED(report_child) report_child = NEW(struct report_child);
	TRY(manifest_count(manifest, ROLE_REPORT)
		    ? receive_report(manifest, unknown_metrics, report_child)
		    : report_read_files(NULL, 0, NULL, unknown_metrics, &report_child->report));
	struct run *run = report_child->report->run;
	run_labels_apply(&manifest->labels, run);
	run->start_time = run->start_time ?: run->end_time ?: manifest->time;
	*out = TAKE(report_child);
	return NULL;
}

struct error *report_child_deliver_profiles(struct report_child *report_child, struct profile_sink sink)
{
	AUTO_BUFFER message = { 0 };
	for (uint32_t type = MESSAGE_OUTCOME; report_child->child && type != CHILD_DONE;) {
		TRY(child_receive(report_child->child, &type, &message));
		if (type == MESSAGE_OUTCOME)
			TRY(outcome_deliver(buffer_bytes(&message), sink));
	}
	return NULL;
}

void report_child_free(struct report_child *report_child)
{
	if (!report_child)
		return;
	report_free(report_child->report);
	child_free(report_child->child);
	free(report_child);
}

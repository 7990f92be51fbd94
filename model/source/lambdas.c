#include "model/source/lambdas.h"

#include "base/text.h"

bool lambda_is_unnamed(const char *raw_name)
{
	return raw_name && text_after(raw_name, "operator()");
}

/* "_ZZ" starts what is local to a function, "Ul" and "$_" name a closure's type, and "cl" is operator(). */
bool lambda_is_numbered(const char *raw_name)
{
	const char *closure =
		raw_name && text_after(raw_name, "_ZZ") ? strstr(raw_name, "Ul") ?: strstr(raw_name, "$_") : NULL;
	return closure && (strstr(closure, "clE") || strstr(closure, "clI"));
}

/* Compilers credit some of the calling line's instructions to the callee. */
static void lower_to(const struct code *code, struct code_line source, uint32_t *lowest)
{
	const struct code_frame *frame = &code->frames.items[source.frame];
	bool is_call = source.line == frame->call_line && text_equal(source.file, frame->call_file);
	if (source.file && !is_call && (!lowest[source.frame] || source.line < lowest[source.frame]))
		lowest[source.frame] = source.line;
}

void lambdas_set_first_lines(struct code *code)
{
	if (!code->frames.count)
		return;
	AUTO_FREE uint32_t *lowest = xcalloc(code->frames.count, sizeof *lowest);
	vector_for_each(line, &code->lines)
		lower_to(code, *line, lowest);
	vector_for_each(frame, &code->frames)
		lower_to(code, code_call_of(frame), lowest);
	vector_for_each(frame, &code->frames)
		if (!frame->first_line && lambda_is_unnamed(frame->raw_name))
			frame->first_line = lowest[frame - code->frames.items] ?: frame->call_line;
}

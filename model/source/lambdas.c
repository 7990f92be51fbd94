#include "model/source/lambdas.h"

#include <ctype.h>

#include "base/text.h"
#include "model/demangle.h"

bool lambda_is_unnamed(const char *raw_name)
{
	return raw_name && text_after(raw_name, "operator()");
}

/* Where a mangled C++ name may have a closure's type, or NULL. */
static const char *find_closure(const char *raw_name)
{
	return strstr(raw_name, "Ul") ?: strstr(raw_name, "$_");
}

/* "_ZZ" starts what is local to a function, and "cl" is operator(). "_RNC" starts a closure of Rust's. */
bool lambda_is_numbered(const char *raw_name)
{
	if (!raw_name)
		return false;
	const char *closure = text_after(raw_name, "_ZZ") ? find_closure(raw_name) : NULL;
	return closure ? strstr(closure, "clE") || strstr(closure, "clI") : text_after(raw_name, "_RNC") != NULL;
}

/* Demangled, the numbers are "$_0", "{lambda(int)#1}" or "{closure#0}". */
bool name_depends_on_lambda(const char *raw_name)
{
	if (!raw_name || !(text_after(raw_name, "_R") || (text_after(raw_name, "_Z") && find_closure(raw_name))))
		return false;
	AUTO_ARENA arena = { 0 };
	size_t numbers = 0;
	for (const char *at = demangle(&arena, raw_name); (at = strpbrk(at, "$#")); at++)
		numbers += *at == '#' || (at[1] == '_' && isdigit((unsigned char)at[2]));
	return numbers > lambda_is_numbered(raw_name);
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

#include "model/identity.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"

static const char hex_digits[] = "0123456789abcdef";

/* Where "libLLVM-17.0git", "libpython3.11" or Rust's "libstd-8e9a7b4c605f3c1d" ends without its version. */
static const char *before_version(const char *name, const char *end)
{
	const char *dash = memrchr(name, '-', (size_t)(end - name));
	if (dash && dash > name && (isdigit((unsigned char)dash[1]) || strspn(dash + 1, hex_digits) >= 16))
		return dash;
	const char *number = end;
	while (number > name && (isdigit((unsigned char)number[-1]) || number[-1] == '.'))
		number--;
	return number > name && memchr(number, '.', (size_t)(end - number)) ? number : end;
}

static bool is_jit_map(const char *name)
{
	return text_after(name, "perf-") && text_ends_with(name, ".map");
}

bool binary_is_jit_code(const char *path)
{
	const char *name = path_name(path);
	return is_jit_map(name) || (text_after(name, "jitted-") && text_ends_with(name, ".so"));
}

bool binary_is_kernel_page(const char *path)
{
	static const char *const pages[] = { "[vectors]", "[sigpage]", "[vsyscall]", "[uprobes]" };
	size_t index;
	return text_find(path, pages, COUNT_OF(pages), &index);
}

/* perf names a module by its file, which may be compressed, or else as "[name]". */
bool binary_is_kernel(const char *path)
{
	static const char *const endings[] = { ".ko", ".ko.gz", ".ko.xz", ".ko.zst" };
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(path, endings[i]))
			return true;
	return *path == '[' && text_ends_with(path, "]") && !strpbrk(path, " :") && !text_after(path, "[vdso") &&
	       !text_equal(path, "[linker]") && !binary_is_kernel_page(path);
}

void binary_identity(const char *path, struct buffer *out)
{
	const char *name = path_name(path), *end = name + strlen(name);
	if (text_ends_with(name, " (deleted)"))
		end -= strlen(" (deleted)");

	const char *library = strstr(name, ".so");
	while (library && library + 3 != end && library[3] != '.')
		library = strstr(library + 1, ".so");
	if (library) {
		buffer_add(out, name, (size_t)(before_version(name, library) - name));
		buffer_add_text(out, ".so");
	} else if (is_jit_map(name)) {
		buffer_add_text(out, "perf.map");
	} else {
		/* Cargo names a benchmark's program after a hash of its build. */
		bool has_hash = end - name > 17 && end[-17] == '-' && strspn(end - 16, hex_digits) == 16;
		buffer_add(out, name, (size_t)(end - name) - (has_hash ? 17 : 0));
	}
}

static bool same_by(void (*identity)(const char *, struct buffer *), const char *a, const char *b)
{
	AUTO_BUFFER first = { 0 };
	AUTO_BUFFER second = { 0 };
	identity(a, &first);
	identity(b, &second);
	return text_equal(buffer_text(&first), buffer_text(&second));
}

bool symbol_names_are_same(const char *a, const char *b)
{
	return same_by(symbol_identity, a, b);
}

bool binaries_are_same(const char *a, const char *b)
{
	return same_by(binary_identity, a, b);
}

#include "bot/run/binary.h"

#include <lzma.h>
#include <math.h>
#include <stdio.h>
#include <wordexp.h>

#include "base/file.h"
#include "base/names.h"
#include "resolver/symbols/elf_file.h"

/* Of a file that is not ELF, only so much is read. Its size counts too. */
enum { MOST_HASHED_BYTES = 64 << 20 };

/* Or a tool that builds what it runs. The name may have "lib" in front, and a version or ".so" behind. */
static bool is_interpreter(const char *path)
{
	static const char *const names[] = { "python", "pypy",	  "perl",  "ruby",     "php",
					     "lua",    "luajit",  "node",  "nodejs",   "deno",
					     "bun",    "d8",	  "js",	   "java",     "jvm",
					     "dotnet", "coreclr", "mono",  "julia",    "julia-internal",
					     "R",      "tcl",	  "tclsh", "beam.smp", "ocamlrun",
					     "sh",     "dash",	  "bash",  "zsh",      "busybox",
					     "awk",    "gawk",	  "mawk",  "go",       "cargo",
					     "make",   "ninja",	  "ctest" };
	const char *name = text_after(path_name(path), "lib") ?: path_name(path);
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *rest = text_after(name, names[i]);
		rest = rest ? rest + strspn(rest, ".-0123456789") : NULL;
		if (rest && (!*rest || (rest[-1] == '.' && text_after(rest, "so"))))
			return true;
	}
	return false;
}

static bool is_of_system(const char *path)
{
	return text_after(path, "/bin/") || text_after(path, "/usr/bin/");
}

static bool is_library(const char *path)
{
	return text_ends_with(path, ".so") || strstr(path_name(path), ".so.");
}

/* NULL unless it is one. */
static struct elf_file *open_elf(const char *path)
{
	struct elf_file *file = NULL;
	error_free(path ? elf_file_open(path, &file) : NULL);
	return file;
}

/* The regular file that one of the words names, or NULL. The first word is looked for as execvp() does. */
static const char *file_of_word(struct arena *arena, const struct program *program, size_t index)
{
	const char *word = program->words.items[index];
	bool is_searched = index == 0 && !strchr(word, '/');
	char *folders = arena_text(arena, is_searched ? getenv("PATH") ?: "/bin:/usr/bin" : "");
	for (const char *folder; (folder = strsep(&folders, ":"));) {
		const char *path = *folder ? arena_printf(arena, "%s/%s", folder, word) : word;
		if (*path != '/')
			path = arena_printf(arena, "%s/%s", program->folder ?: ".", path);
		if (file_is_regular(path) && (!is_searched || access(path, X_OK) == 0))
			return path;
	}
	return NULL;
}

static void add_file(struct names *files, const char *path)
{
	AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
	if (real && file_is_regular(real))
		names_add(files, real);
}

/* The lines of ldd are "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)". */
static struct error *add_libraries(struct runner *runner, const char *path, struct names *files)
{
	SCOPED(elf_file) file = open_elf(path);
	struct execution execution;
	AUTO_BUFFER output = { 0 };
	if (!file || !elf_section_of_type(file, SHT_DYNAMIC))
		return NULL;
	TRY(runner_run_tool(runner, &(struct program){ .name = "ldd", .words = WORDS("ldd", path) }, &execution));
	TRY(runner_output(runner, &output));
	AUTO_FREE char *text = buffer_take_text(&output);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *address = strstr(line, " (0x"), *arrow = strstr(line, " => ");
		if (!address)
			continue;
		*address = '\0';
		add_file(files, arrow ? arrow + strlen(" => ") : line + strspn(line, "\t "));
	}
	return NULL;
}

/* Of an ELF file only what it loads, so that a new build id or other debug information changes nothing. */
static uint64_t file_checksum(const char *path)
{
	SCOPED(elf_file) file = open_elf(path);
	uint64_t sum = 0;
	for (size_t i = 0; file && i < file->sections.count; i++)
		if (elf_section_is_content(&file->sections.items[i]))
			sum = lzma_crc64(file->sections.items[i].bytes.data, file->sections.items[i].bytes.size, sum);
	if (sum)
		return sum;
	AUTO_CLOSE int fd = -1;
	AUTO_BUFFER head = { 0 };
	uint64_t size = 0;
	error_free(file_open_regular(path, &fd, &size) ?: file_read_range(fd, 0, MIN(size, MOST_HASHED_BYTES), &head));
	return lzma_crc64(head.data, head.size, size);
}

/* In a brief run, a hundredth is one sample, which the shell that only starts the program gets now and then. */
static bool is_sampled_by_chance(const struct profile *profile, const struct profile_binary *binary)
{
	enum { FEW_SAMPLES = 3, SMALL_PERCENT = 10 };
	for (size_t event = 0; event < profile->events.count; event++)
		if (binary->costs[event].samples > FEW_SAMPLES ||
		    cost_percent(binary->costs[event], profile->events.items[event].total) >= SMALL_PERCENT)
			return false;
	return true;
}

struct error *binary_hash(struct runner *runner, const struct program *program, const struct profile *profile,
			  struct binary_hash *out)
{
	AUTO_ARENA arena = { 0 };
	AUTO_NAMES files = { 0 };
	const char *first = file_of_word(&arena, program, 0);
	SCOPED(elf_file) binary = open_elf(first);
	*out = (struct binary_hash){ 0 };
	if (!profile && (!binary || is_of_system(first) || is_interpreter(first)))
		return NULL;
	for (size_t i = 0; profile && i < profile->binaries.count; i++) {
		const struct profile_binary *sampled = &profile->binaries.items[i];
		if (!binary_is_notable(profile, sampled) ||
		    (is_interpreter(sampled->path) && is_sampled_by_chance(profile, sampled)))
			continue;
		/* A program that was built for the run may be gone. */
		if (is_interpreter(sampled->path) || (*sampled->path == '/' && !file_is_regular(sampled->path)))
			return NULL;
		add_file(&files, sampled->path);
	}
	uint64_t sum = 0;
	for (size_t i = 0; i < program->words.count; i++) {
		const char *path = file_of_word(&arena, program, i), *word = program->words.items[i];
		add_file(&files, path);
		sum = path ? sum : lzma_crc64((const uint8_t *)word, strlen(word) + 1, sum);
	}
	for (size_t i = 0, count = files.list.count; i < count; i++)
		if (!is_library(files.list.items[i]))
			TRY(add_libraries(runner, files.list.items[i], &files));
	vector_for_each(path, &files.list)
		sum += file_checksum(*path);
	snprintf(out->text, sizeof out->text, "%016" PRIx64, sum);
	return NULL;
}

static double text_size(const char *path)
{
	SCOPED(elf_file) file = path && !is_interpreter(path) && !is_library(path) ? open_elf(path) : NULL;
	const struct elf_section *text = file ? elf_section_named(file, ".text") : NULL;
	return text ? (double)text->header.sh_size : NAN;
}

/* Of the first program among the words that is not the system's. */
static double size_among(struct arena *arena, const struct program *program)
{
	double size = NAN;
	for (size_t i = 0; i < program->words.count && isnan(size); i++) {
		const char *path = file_of_word(arena, program, i);
		if (path && !is_of_system(path) && access(path, X_OK) == 0)
			size = text_size(path);
	}
	return size;
}

/* The same in the simple commands of `sh -c SCRIPT`, with their variables filled in. Nothing is run for that. */
static double size_in_script(struct arena *arena, const struct program *shell)
{
	double size = NAN;
	if (shell->words.count < 3 || !text_equal(shell->words.items[1], "-c") ||
	    !text_ends_with(shell->words.items[0], "sh"))
		return size;
	program_set_pwd(shell);
	for (char *rest = arena_text(arena, shell->words.items[2]), *part;
	     isnan(size) && (part = strsep(&rest, "|&;<>()\n"));) {
		wordexp_t words;
		if (wordexp(part, &words, WRDE_NOCMD) != 0)
			continue;
		size = size_among(arena, &(struct program){ .words = { (const char **)words.we_wordv, words.we_wordc },
							    .folder = shell->folder });
		wordfree(&words);
	}
	return size;
}

double binary_code_size(const struct program *program, const struct profile *profile)
{
	AUTO_ARENA arena = { 0 };
	double size = size_among(&arena, program);
	size = isnan(size) ? size_in_script(&arena, program) : size;
	for (size_t i = 0; profile && profile->events.count && i < profile->binaries.count && isnan(size); i++) {
		const struct profile_binary *binary = &profile->binaries.items[i];
		if (!is_of_system(binary->path) && cost_percent(binary->costs[0], profile->events.items[0].total) > 50)
			size = text_size(binary->path);
	}
	return isnan(size) ? text_size(file_of_word(&arena, program, 0)) : size;
}

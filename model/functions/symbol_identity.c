/* What compilers and runtimes add to a function's name. */
#include <ctype.h>
#include <zlib.h>

#include "base/file.h"
#include "base/text.h"
#include "model/identity.h"

static const char digits[] = "0123456789", hex_digits[] = "0123456789abcdef";

/* A part of a name. */
struct span {
	const char *start, *end;
};

static bool is_word(struct span span, const char *word)
{
	return strlen(word) == (size_t)(span.end - span.start) && memcmp(span.start, word, strlen(word)) == 0;
}

static bool is_number(struct span span)
{
	return span.start < span.end && span.start + strspn(span.start, digits) >= span.end;
}

static void add_span(struct buffer *out, const char *start, const char *end)
{
	buffer_add(out, start, (size_t)(end - start));
}

/* Where the number at the end starts, with its separator. `end` if there is no such number. */
static const char *before_number(const char *name, const char *end, char separator)
{
	const char *at = end;
	while (at > name && isdigit((unsigned char)at[-1]))
		at--;
	return at < end && at > name + 1 && at[-1] == separator ? at - 1 : end;
}

/* A word that a compiler appends after a dot. */
static const struct suffix {
	const char *word;
	bool has_number; /* Without one, it is the name of a Go function, as in "strings.clone". */
	bool is_stamp;	 /* It tells static functions of one name apart. The others mark a clone or a part. */
} suffixes[] = {
	{ "cold" },
	{ "warm" },
	{ "localalias" },
	{ "argprom" },
	{ "argelim" },
	{ "cfi" },
	{ "isra", .has_number = true },
	{ "constprop", .has_number = true },
	{ "part", .has_number = true },
	{ "clone", .has_number = true },
	{ "specialized", .has_number = true },
	{ "__part", .has_number = true },
	{ "llvm", .has_number = true, .is_stamp = true },
	{ "lto_priv", .has_number = true, .is_stamp = true },
	{ "__uniq", .has_number = true, .is_stamp = true },
};

static const struct suffix *suffix_of(struct span word)
{
	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (is_word(word, suffixes[i].word))
			return &suffixes[i];
	return NULL;
}

static struct span word_after(const char *dot, const char *end)
{
	return (struct span){ dot + 1, MIN(dot + 1 + strcspn(dot + 1, ".])"), end) };
}

/*
 * Where the suffixes of "solve.isra.0.cold" start. A bare number is one only in "solve.1": Go's "main.f.func1.2" and
 * OpenMP's "f._omp_fn.1" are functions of their own.
 */
static const char *before_plain_suffixes(const char *name, const char *end)
{
	const char *start = end, *first_dot = strchr(name, '.');
	bool number_follows = false;
	for (const char *at = end, *dot; (dot = memrchr(name, '.', (size_t)(at - name))) && dot > name; at = dot) {
		struct span word = { dot + 1, at };
		const struct suffix *suffix = suffix_of(word);
		if (suffix ? suffix->has_number && !number_follows : !is_number(word))
			break;
		if (suffix || dot == first_dot)
			start = dot;
		number_follows = !suffix;
	}
	/* Beside main.cold, this is far more likely Go's than BOLT's. */
	return is_word((struct span){ name, end }, "main.warm") ? end : start;
}

/* Demanglers write suffixes as " [clone .isra.0] [clone .cold]" or " (.isra.0.cold)". */
static const char *before_suffixes(const char *name, const char *end)
{
	const char *spelled = strstr(name, " [clone .") ?: strstr(name, " (.");
	return spelled && spelled < end && strchr("])", end[-1]) ? spelled : before_plain_suffixes(name, end);
}

static const char *before_rust_hash(const char *name, const char *end)
{
	enum { LENGTH = 3 + 16 };
	bool has_hash = end - name > LENGTH && text_after(end - LENGTH, "::h") && strspn(end - 16, hex_digits) >= 16;
	return has_hash ? end - LENGTH : end;
}

/* objdump, and so LNT, writes a version in front: "GLIBC_2.2.5 printf", or "(GLIBC_2.2.5) printf" if it is hidden. */
static const char *after_version(const char *name)
{
	size_t length = strspn(name, "()ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.");
	bool is_version = name[length] == ' ' && memchr(name, '_', length) &&
			  (memchr(name, '.', length) || text_after(name, "GLIBC_"));
	return is_version ? name + length + strspn(name + length, " ") : name;
}

/* Before "@@GLIBC_2.14" and "@plt", but not within a path such as "node_modules/@babel/core". */
static const char *before_version(const char *name)
{
	const char *at = strchrnul(name, '@');
	return at == name || strpbrk(at, "/ :") ? at + strlen(at) : at;
}

/* A symbol of an ELF file or of the kernel: the base, then the stamps, then the marks of a clone. */
struct linked_name {
	struct span base, suffixes;
	bool is_stub;
};

static struct linked_name parse_linked(const char *name)
{
	name = after_version(name);
	const char *end = before_version(name), *suffix = before_suffixes(name, end);
	return (struct linked_name){ .base = { name, before_rust_hash(name, suffix) },
				     .suffixes = { suffix, end },
				     .is_stub = text_ends_with(end, "@plt") };
}

/* Appends the suffixes that come before any clone's. Returns whether such follow. `out` may be NULL. */
static bool add_stamps(struct span all, struct buffer *out)
{
	for (const char *dot = all.start; (dot = memchr(dot, '.', (size_t)(all.end - dot))); dot++) {
		struct span word = word_after(dot, all.end);
		const struct suffix *suffix = suffix_of(word);
		if (suffix ? !suffix->is_stamp : !is_number(word))
			return true;
		if (out)
			add_span(out, dot, word.end);
	}
	return false;
}

/* Rust's newer mangling tags each crate: "core[5f3c1d2e9a7b4c60]::fmt". */
static void add_without_crate_tags(struct span base, struct buffer *out)
{
	for (const char *at = base.start; (at = memchr(at, '[', (size_t)(base.end - at))); at++) {
		size_t length = strspn(at + 1, hex_digits);
		if (length >= 8 && text_after(at + 1 + length, "]::") && at + 1 + length < base.end) {
			add_span(out, base.start, at);
			at += 1 + length;
			base.start = at + 1;
		}
	}
	add_span(out, base.start, base.end);
}

/*
 * The stamp of OCaml's "camlList__map_91" or "camlList.map_3_91_code", or of Julia's
 * "julia_solve_1234". Maybe empty.
 */
static struct span counter_of(struct span base)
{
	const char *name = base.start, *end = base.end, *module = text_after(name, "caml");
	if (module && isupper((unsigned char)*module)) {
		const char *code = end - name > 5 && text_after(end - 5, "_code") ? end - 5 : end;
		const char *stamp = before_number(name, code, '_');
		if (stamp < code)
			return (struct span){ code < end ? before_number(name, stamp, '_') : stamp, end };
	}
	bool is_julia = text_after(name, "julia_") || text_after(name, "japi1_") || text_after(name, "jfptr_");
	return (struct span){ is_julia ? before_number(name, end, '_') : end, end };
}

/* The tag of "bpf_prog_6deef7357e7b4530_filter", or the address of "App$$Lambda$14/0x0000000800c03000.run". */
static struct span tag_of(struct span base)
{
	const char *rest = text_after(base.start, "bpf_prog_");
	if (rest && strspn(rest, hex_digits) == 16)
		return (struct span){ rest - 1, rest + 16 };
	rest = strstr(base.start, "$$Lambda");
	if (!rest || rest >= base.end)
		return counter_of(base);
	rest += strlen("$$Lambda");
	const char *end = rest + (*rest == '$' ? 1 + strspn(rest + 1, digits) : 0);
	if ((*end == '/' || *end == '.') && isdigit((unsigned char)end[1]))
		end += 1 + strspn(end + 1, "0123456789abcdefx");
	return (struct span){ MIN(rest, base.end), MIN(end, base.end) };
}

/* V8's "JS:*solve /app/main.js:12:5". The sign is the tier, and before Node 20 the first word depends on it too. */
struct script_name {
	const char *function, *path, *place; /* The place is ":12:5", or empty. */
};

static bool parse_script(const char *name, struct script_name *out)
{
	static const char *const kinds[] = { "JS:",	"LazyCompile:", "Function:", "InterpretedFunction:",
					     "Script:", "Eval:" };
	const char *rest = NULL;
	for (size_t i = 0; i < COUNT_OF(kinds) && !rest; i++)
		rest = text_after(name, kinds[i]);
	const char *space = rest && *rest != ':' ? strstr(rest, " /") ?: strrchr(rest, ' ') : NULL;
	if (!space)
		return false;
	const char *place = before_number(space, before_number(space, space + strlen(space), ':'), ':');
	*out = (struct script_name){ .function = rest + strspn(rest, "~^+*'"), .path = space + 1, .place = place };
	return true;
}

/* A package's file keeps its path below node_modules, and any other only its name, since a checkout may move. */
static const char *lasting_path(const char *path)
{
	const char *kept = NULL;
	for (const char *at = path; (at = strstr(at, "node_modules/")); at++)
		kept = at;
	return kept ?: path_name(path);
}

/* As most of C's names are. This only saves time: the first letters are those of the tags and stamps above. */
static bool is_plain(const char *name)
{
	return !strpbrk(name, ".:@ $") && *name != 'j' && (*name != 'b' || !text_after(name, "bpf_prog_")) &&
	       (*name != 'c' || !text_after(name, "caml"));
}

static void add_name(const char *name, bool with_stamps, struct buffer *out)
{
	struct script_name script;
	if (is_plain(name)) {
		buffer_add_text(out, name);
	} else if (parse_script(name, &script)) {
		buffer_add_text(out, "JS:");
		add_span(out, script.function, script.path);
		if (with_stamps)
			buffer_add_text(out, script.path);
		else
			add_span(out, lasting_path(script.path), script.place);
	} else {
		struct linked_name linked = parse_linked(name);
		struct span tag = with_stamps ? (struct span){ linked.base.end, linked.base.end } : tag_of(linked.base);
		add_without_crate_tags((struct span){ linked.base.start, tag.start }, out);
		add_span(out, tag.end, linked.base.end);
		if (with_stamps)
			add_stamps(linked.suffixes, out);
		if (linked.is_stub)
			buffer_add_text(out, "@plt");
	}
}

void symbol_function_name(const char *name, struct buffer *out)
{
	add_name(name, true, out);
}

void symbol_identity(const char *name, struct buffer *out)
{
	add_name(name, false, out);
}

/* How a character changes the depth of angle brackets. */
static int bracket_step(const char *name, const char *at)
{
	return *at == '<' ? 1 : *at == '>' && (at == name || at[-1] != '-') ? -1 : 0;
}

/* A path with generics or a closure. A C++ function has parameters, outside the angle brackets. */
static bool is_generic_rust(const char *name)
{
	if (!strpbrk(name, "<{") || !strstr(name, "::"))
		return false;
	int depth = 0;
	for (const char *at = name; *at; at++) {
		depth += bracket_step(name, at);
		if (depth <= 0 && strchr("( .;", *at))
			return false;
	}
	return !depth;
}

/*
 * Rust's two manglings spell one function as "app::Stack<T>::push::{{closure}}" and
 * "<app::Stack<u8>>::push::{closure#0}". Both become "app::Stack::push::closure". Returns the new length.
 */
static size_t strip_rust_generics(char *name)
{
	size_t length = 0;
	int skipped_depth = 0;
	for (const char *at = name; *at; at++) {
		int step = bracket_step(name, at);
		bool follows_name =
			length && (isalnum((unsigned char)name[length - 1]) || strchr("_:", name[length - 1]));
		if (skipped_depth || (step > 0 && follows_name)) {
			if (!skipped_depth && length >= 2 && name[length - 1] == ':')
				length -= 2;
			skipped_depth += step;
		} else if (*at == '#') {
			at += strspn(at + 1, digits);
		} else if (!step && *at != '{' && *at != '}') {
			name[length++] = *at;
		}
	}
	return length;
}

/* Where the next number of a closure starts, or NULL. Go's pkg.func1 is no closure, but pkg.f.func1 is. */
static char *next_closure_number(const char *name, char *at)
{
	static const char *const marks[] = { "$_", ")#", "._omp_fn.", ".func", ".gowrap", ".deferwrap", "-range" };
	for (; (at = strpbrk(at, "$).-")); at++) {
		for (size_t i = 0; i < COUNT_OF(marks); i++) {
			const char *number = text_after(at, marks[i]);
			if (number && isdigit((unsigned char)*number) &&
			    (!text_equal(marks[i], ".func") || strchr(path_name(name), '.') != at))
				return at + strlen(marks[i]);
		}
	}
	return NULL;
}

/* Go numbers a closure within a closure "func1.2". Returns the new length. */
static size_t strip_closure_numbers(char *name)
{
	for (char *at = name; (at = next_closure_number(name, at));) {
		char *end = at + strspn(at, digits);
		while (*end == '.' && isdigit((unsigned char)end[1])) {
			*at++ = '.';
			end += 1 + strspn(end + 1, digits);
		}
		memmove(at, end, strlen(end) + 1);
	}
	return strlen(name);
}

void symbol_family(const char *name, struct buffer *out)
{
	size_t start = out->size;
	symbol_identity(name, out);
	if (is_generic_rust(buffer_text(out) + start))
		out->size = start + strip_rust_generics((char *)out->data + start);
	else
		out->size = start + strip_closure_numbers((char *)out->data + start);
}

bool symbol_is_clone(const char *name)
{
	struct script_name script;
	return strchr(name, '.') && !parse_script(name, &script) && add_stamps(parse_linked(name).suffixes, NULL);
}

bool symbol_script_path(const char *name, struct buffer *out)
{
	struct script_name script;
	if (!strchr(name, ' ') || !parse_script(name, &script))
		return false;
	add_span(out, script.path, script.place);
	return true;
}

static uint32_t hash_of(const char *start, const char *end)
{
	return (uint32_t)crc32_z(0, (const uint8_t *)start, (size_t)(end - start));
}

struct symbol_position symbol_position(const char *name)
{
	struct script_name script;
	if (is_plain(name) || (!isdigit((unsigned char)name[strlen(name) - 1]) && !text_ends_with(name, "_code")))
		return (struct symbol_position){ 0 };
	if (!parse_script(name, &script)) {
		struct span counter = counter_of(parse_linked(name).base);
		if (counter.start == counter.end)
			return (struct symbol_position){ 0 };
		return (struct symbol_position){ .unit = hash_of(name,
								 strstr(name, "__") ?: name + strcspn(name, "._")),
						 .line = strtoul(counter.start + 1, NULL, 10) };
	}
	const char *column = *script.place ? strchr(script.place + 1, ':') : NULL;
	return (struct symbol_position){ .line = *script.place ? strtoul(script.place + 1, NULL, 10) : 0,
					 .column = column ? strtoul(column + 1, NULL, 10) : 0 };
}

#include "formats/harnesses/go_names.h"

#include "base/text.h"

/* "-8", or NULL. A sub-benchmark's own name, such as size-8, may end so too. */
static const char *suffix_of(const char *name)
{
	const char *dash = strrchr(name, '-');
	return dash && dash[1] >= '1' && dash[1] <= '9' && !dash[1 + strspn(dash + 1, "0123456789")] ? dash : NULL;
}

struct package {
	const char *suffix; /* Of its first measured benchmark. */
	bool is_measured, has_others;
	bool has_list; /* A suffix is known to be GOMAXPROCS. With others, -cpu had a list. */
};

struct naming {
	struct results *results;
	struct names package_names;
	VECTOR(struct package) packages;
	struct names printed;  /* The measured benchmarks, each with its package. */
	struct names suffixes; /* Those that are known to be GOMAXPROCS, each with its package. */
	struct buffer key;
};

static struct package *package_of(struct naming *naming, const struct result *result)
{
	size_t number = names_add(&naming->package_names, result->scope ?: "");
	return number == naming->packages.count ? vector_add(&naming->packages) : &naming->packages.items[number];
}

static const char *key_of(struct naming *naming, const struct result *result, const char *text, size_t length)
{
	naming->key.size = 0;
	buffer_printf(&naming->key, "%s%s", result->scope ?: "", result->scope ? "/" : "");
	buffer_add(&naming->key, text, length);
	return buffer_text(&naming->key);
}

/* A benchmark that fails or is skipped at once is named without the suffix. */
static bool is_measured(const struct results *results, const struct result *result)
{
	return result->first_value < results->values.count &&
	       !text_equal(results->metrics.list.items[results->values.items[result->first_value].metric],
			   "execution_status");
}

static void note_measured(struct naming *naming, const struct result *result)
{
	struct package *package = package_of(naming, result);
	const char *suffix = suffix_of(result->name);
	package->has_others |= package->is_measured && !text_equal(suffix, package->suffix);
	package->suffix = package->is_measured ? package->suffix : suffix;
	package->is_measured = true;
	names_add(&naming->printed, key_of(naming, result, result->name, strlen(result->name)));
}

/* A function's name has no dash. In a sub-benchmark's, the same name without the suffix gives it away. */
static void note_suffix(struct naming *naming, const struct result *result)
{
	const char *suffix = suffix_of(result->name);
	if (!suffix || (strchr(result->name, '/') &&
			!names_find(&naming->printed,
				    key_of(naming, result, result->name, (size_t)(suffix - result->name)), NULL)))
		return;
	package_of(naming, result)->has_list = true;
	names_add(&naming->suffixes, key_of(naming, result, suffix, strlen(suffix)));
}

static void rename_result(struct naming *naming, struct result *result)
{
	const struct package *package = package_of(naming, result);
	const char *suffix = suffix_of(result->name);
	size_t length = strlen(result->name);
	bool is_bare = package->has_others && package->has_list &&
		       !(suffix && names_find(&naming->suffixes, key_of(naming, result, suffix, strlen(suffix)), NULL));
	if (suffix && !package->has_others &&
	    (package->is_measured ? text_equal(suffix, package->suffix) : package->has_list))
		length -= strlen(suffix);
	result->name = arena_printf(&naming->results->arena, "%s%s", key_of(naming, result, result->name, length),
				    is_bare ? "-1" : "");
	result->scope = NULL;
}

void go_name_tests(struct results *results, size_t first)
{
	struct naming naming = { .results = results };
	for (size_t i = first; i < results->list.count; i++)
		if (is_measured(results, &results->list.items[i]))
			note_measured(&naming, &results->list.items[i]);
	for (size_t i = first; i < results->list.count; i++)
		note_suffix(&naming, &results->list.items[i]);
	for (size_t i = first; i < results->list.count; i++)
		rename_result(&naming, &results->list.items[i]);
	names_clear(&naming.package_names);
	vector_clear(&naming.packages);
	names_clear(&naming.printed);
	names_clear(&naming.suffixes);
	buffer_clear(&naming.key);
}

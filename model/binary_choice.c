#include "model/binary_choice.h"

#include <ctype.h>

#include "base/file.h"
#include "base/text.h"
#include "model/binary_groups.h"
#include "model/identity.h"

static enum binary_fit fit_of(const char *path, const char *wanted)
{
	if (text_equal(path, wanted))
		return FIT_WHOLE_PATH;
	bool is_end = text_ends_with(path, wanted) && path[strlen(path) - strlen(wanted) - 1] == '/';
	return is_end ? FIT_PATH_END : FIT_NONE;
}

static enum binary_fit best_fit(const struct profile *profile, const char *wanted)
{
	enum binary_fit best = FIT_NONE;
	vector_for_each(binary, &profile->binaries) {
		enum binary_fit fit = fit_of(binary->path, wanted);
		best = MAX(best, fit);
	}
	return best;
}

/* Chooses the binaries that are paired with those of `other` that fit best. */
static void choose_paired(const struct profile *profile, const struct profile *other, const char *wanted,
			  enum binary_fit *fits)
{
	AUTO_BINARY_GROUPS groups = { 0 };
	binary_groups_init(&groups, other, profile);
	AUTO_FREE bool *is_wanted = xcalloc(groups.count, sizeof *is_wanted);
	enum binary_fit best = best_fit(other, wanted);
	vector_for_each(binary, &groups.sides[BEFORE].binaries)
		is_wanted[binary->namesake_group] |= fit_of(binary->path, wanted) == best;
	is_wanted[UNPAIRED_BINARIES] = false;
	for (size_t i = 0; i < profile->binaries.count; i++)
		if (is_wanted[binary_groups_find(&groups, AFTER, profile->binaries.items[i].path)->namesake_group])
			fits[i] = FIT_OTHER_RUN;
}

/* Of the words that have digits, only the first letters of the name are kept: "app1202-g3f.so" gives "app-.so". */
static void name_without_numbers(const char *path, struct buffer *out)
{
	for (const char *name = path_name(path), *at = name; *at;) {
		size_t length = 0, letters = strcspn(at, "0123456789");
		while (isalnum((unsigned char)at[length]))
			length++;
		length = MAX(length, 1);
		buffer_add(out, at, letters >= length ? length : at == name ? letters : 0);
		at += length;
	}
}

static bool differ_only_in_numbers(const char *a, const char *b)
{
	AUTO_BUFFER first = { 0 };
	AUTO_BUFFER second = { 0 };
	name_without_numbers(a, &first);
	name_without_numbers(b, &second);
	return text_equal(buffer_text(&first), buffer_text(&second));
}

/* The path is paired as if it were its run's only binary. Nothing shows that it was renamed, so names must be close. */
static void choose_from_third_run(const struct profile *profile, const char *wanted, enum binary_fit *fits)
{
	struct profile_binary binary = { .path = wanted };
	choose_paired(profile, &(struct profile){ .binaries = { .items = &binary, .count = 1 } }, wanted, fits);
	for (size_t i = 0; i < profile->binaries.count; i++) {
		const char *path = profile->binaries.items[i].path;
		if (fits[i] != FIT_NONE && !binaries_are_same(path, wanted) && !differ_only_in_numbers(path, wanted))
			fits[i] = FIT_NONE;
	}
}

enum binary_fit *binaries_choose(const struct profile *profile, const struct profile *other, const char *wanted)
{
	enum binary_fit *fits = xcalloc(profile->binaries.count, sizeof *fits);
	enum binary_fit best = best_fit(profile, wanted);
	if (other && best_fit(other, wanted) > best) {
		choose_paired(profile, other, wanted, fits);
	} else if (best != FIT_NONE) {
		for (size_t i = 0; i < profile->binaries.count; i++)
			fits[i] = fit_of(profile->binaries.items[i].path, wanted) == best ? best : FIT_NONE;
	} else if (*wanted == '/') {
		choose_from_third_run(profile, wanted, fits);
	} else {
		for (size_t i = 0; i < profile->binaries.count; i++)
			fits[i] = binaries_are_same(profile->binaries.items[i].path, wanted) ? FIT_OTHER_RUN : FIT_NONE;
	}
	return fits;
}

#include "resolver/symbols/module.h"

#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "resolver/symbols/apk.h"
#include "resolver/symbols/image.h"
#include "resolver/symbols/module_cache.h"
#include "resolver/symbols/running_kernel.h"
#include "resolver/symbols/symbol_lists.h"

enum { LARGEST_LIST = 512 << 20 };

struct search {
	struct wanted wanted;
	struct module_cache *cache;
	const struct finder *finder;
	const struct module_spec *spec;
	const char *member;	   /* Of an APK. */
	struct cache_entry *entry; /* The module's own. */
	const struct kallsyms *kallsyms;
};

static bool run_search(struct search *search, enum wanted_kind kind, const char *path, struct build_id id,
		       bool (*take)(struct wanted *, const char *))
{
	search->wanted = (struct wanted){ .kind = kind,
					  .path = path,
					  .build_id = id,
					  .recording = search->spec->recording,
					  .verified = id.size && kind == WANT_BINARY,
					  .take = take };
	AUTO_FREE char *found = search->finder ? search->finder->search(search->finder, &search->wanted) : NULL;
	return found;
}

/* Keeps the most useful reason: a wrong build before a damaged file, and that before a missing one. */
static bool refuse(struct search *search, enum unresolved_reason reason)
{
	if (search->entry->module.reason != UNRESOLVED_BUILD_ID_MISMATCH)
		search->entry->module.reason = reason;
	return false;
}

static struct error *open_binary(struct cache_entry *entry, const char *path, const char *member)
{
	struct elf_file *binary = NULL;
	struct bytes bytes;
	if (member) {
		TRY(mapping_open(path, &entry->apk));
		TRY(apk_find_member(entry->apk->bytes, member, &bytes));
	}
	TRY(member ? elf_file_over(bytes, &binary) : elf_file_open(path, &binary));
	entry->image = image_new(binary, member ? NULL : path);
	return NULL;
}

static bool take_image(struct search *search, struct image *image)
{
	const struct wanted *wanted = &search->wanted;
	if (!image)
		return refuse(search, UNRESOLVED_BINARY_UNREADABLE);
	if ((wanted->build_id.size && !build_id_equal(&wanted->build_id, &image->binary->build_id)) ||
	    (search->spec->must_be_32_bit && image->binary->is_64))
		return refuse(search, UNRESOLVED_BUILD_ID_MISMATCH);
	/* A debug file's program headers cannot convert file offsets. The kernel needs no such conversion. */
	if (search->spec->kind == MODULE_FILE && !elf_has_code(image->binary))
		return false;
	search->entry->module.image = image;
	return true;
}

/* A process of another word size has another vdso. */
static bool take_running_vdso(struct search *search)
{
	struct elf_file *binary = NULL;
	SCOPED(error) err = elf_file_over(running_vdso(), &binary);
	if (err)
		return false;
	image_free(search->entry->image);
	search->entry->image = image_new(binary, NULL);
	struct wanted *wanted = &search->wanted;
	if (wanted->build_id.size ? !build_id_equal(&binary->build_id, &wanted->build_id)
				  : binary->is_64 == search->spec->must_be_32_bit)
		return false;
	search->entry->module.match = wanted->match = wanted->build_id.size ? MATCH_UNPROVEN : MATCH_PROVEN;
	return take_image(search, search->entry->image);
}

static bool take_binary(struct wanted *wanted, const char *path)
{
	struct search *search = (struct search *)wanted;
	if (text_equal(path, RUNNING_VDSO))
		return text_equal(wanted->path, VDSO_PATH) && take_running_vdso(search);
	struct stat status;
	if (stat(path, &status) != 0 || S_ISDIR(status.st_mode))
		return false;
	struct cache_entry *entry =
		cache_entry_lock(search->cache, xasprintf("binary %s!%s", path, search->member ?: ""));
	if (!entry->filled)
		error_free(open_binary(entry, path, search->member));
	if (!take_image(search, cache_entry_unlock(entry)->image))
		return false;
	if (!wanted->build_id.size && !wanted->match)
		wanted->match = file_identity_match(&search->spec->identity, wanted->path, path);
	search->entry->module.match = wanted->match;
	search->entry->binary = entry;
	wanted->opened = search->member ? NULL : entry->image->binary;
	return true;
}

static void load_file(struct search *search)
{
	static const char deleted[] = " (deleted)";
	const struct module_spec *spec = search->spec;
	AUTO_FREE char *path = xstrdup(spec->path);
	if (text_ends_with(path, deleted)) {
		path[strlen(path) - strlen(deleted)] = '\0';
		if (!spec->build_id.size)
			return;
	}
	bool found = run_search(search, WANT_BINARY, path, spec->build_id, take_binary);
	char *mark = strstr(path, "!/");
	if (!found && mark) {
		*mark = '\0';
		search->member = mark + 2;
		found = run_search(search, WANT_BINARY, path, spec->build_id, take_binary);
	}
	if (search->entry->module.match == MATCH_CHANGED) {
		search->entry->module.image = NULL;
		refuse(search, UNRESOLVED_BUILD_ID_MISMATCH);
	} else if (found || (text_equal(path, VDSO_PATH) && spec->build_id.size && take_running_vdso(search))) {
		image_load(search->entry->module.image, search->finder, &search->wanted);
	}
}

static bool take_jit_map(struct wanted *wanted, const char *path)
{
	struct search *search = (struct search *)wanted;
	search->entry->text.size = 0;
	SCOPED(error) err = file_read(path, LARGEST_LIST, &search->entry->text);
	if (err)
		return !error_is(err, ERR_NOT_FOUND) && refuse(search, UNRESOLVED_BINARY_UNREADABLE);
	struct jit_map map = jit_map_parse(&search->entry->text);
	search->entry->module.list = search->entry->list = map.functions;
	search->entry->module.disputed = search->entry->disputed = map.disputed;
	return true;
}

/* A kernel moves as a whole, by whole pages. `address` is where its symbols put the anchor, or 0. */
static bool set_kernel_shift(struct search *search, struct elf_address address)
{
	const struct kernel_spec *kernel = &search->spec->kernel;
	uint64_t shift = kernel->anchor && address.value ? kernel->anchor_address.value - address.value : 0;
	if (shift % 4096)
		return refuse(search, UNRESOLVED_BUILD_ID_MISMATCH);
	search->entry->module.shift = shift;
	return true;
}

static bool take_parsed_kallsyms(struct search *search, const struct kallsyms *kallsyms, bool must_be_this_boot)
{
	if (!kallsyms)
		return refuse(search, UNRESOLVED_BINARY_UNREADABLE);
	const struct kernel_spec *kernel = &search->spec->kernel;
	struct elf_address anchor = text_equal(kernel->anchor, "_text")	   ? kallsyms->text_address
				    : text_equal(kernel->anchor, "_stext") ? kallsyms->stext_address
									   : (struct elf_address){ 0 };
	bool is_this_boot = anchor.value && anchor.value == kernel->anchor_address.value;
	if ((must_be_this_boot && !is_this_boot) || !set_kernel_shift(search, anchor))
		return false;
	search->kallsyms = kallsyms;
	return true;
}

static bool take_kallsyms(struct wanted *wanted, const char *path)
{
	struct search *search = (struct search *)wanted;
	if (!file_is_regular(path))
		return false;
	struct cache_entry *entry = cache_entry_lock(search->cache, xasprintf("kallsyms %s", path));
	SCOPED(error) err = entry->filled ? NULL : file_read(path, LARGEST_LIST, &entry->text);
	if (!entry->filled && !err)
		entry->kallsyms = kallsyms_parse(&entry->text);
	return take_parsed_kallsyms(search, cache_entry_unlock(entry)->kallsyms, text_equal(path, RUNNING_KALLSYMS));
}

static uint32_t checksum(struct bytes bytes)
{
	return bytes.size ? (uint32_t)crc32_z(0, bytes.data, bytes.size) : 0;
}

static bool take_embedded_kallsyms(struct search *search)
{
	struct bytes text = search->spec->kernel.kallsyms;
	if (!text.size)
		return false;
	struct cache_entry *entry =
		cache_entry_lock(search->cache, xasprintf("embedded %zu %" PRIu32, text.size, checksum(text)));
	if (!entry->filled) {
		buffer_add(&entry->text, text.data, text.size);
		entry->kallsyms = kallsyms_parse(&entry->text);
	}
	return cache_entry_unlock(entry)->kallsyms && take_parsed_kallsyms(search, entry->kallsyms, false);
}

/* Without an anchor nothing says where the kernel ran, so vmlinux cannot be used. */
static void load_vmlinux(struct search *search)
{
	const struct kernel_spec *kernel = &search->spec->kernel;
	struct module *module = &search->entry->module;
	struct elf_address anchor;
	if (!kernel->anchor || !run_search(search, WANT_BINARY, KERNEL_PATH, kernel->build_id, take_binary))
		return;
	image_load(module->image, search->finder, &search->wanted);
	if (!image_address_of(module->image, kernel->anchor, &anchor) || !set_kernel_shift(search, anchor)) {
		refuse(search, UNRESOLVED_NO_SYMBOL);
		module->image = NULL;
	}
}

static void load_kernel(struct search *search)
{
	const struct module_spec *spec = search->spec;
	struct module *module = &search->entry->module;
	bool found = take_embedded_kallsyms(search) ||
		     run_search(search, WANT_KALLSYMS, KERNEL_PATH, spec->kernel.build_id, take_kallsyms);
	if (spec->kind == MODULE_KERNEL && found)
		module->list = search->kallsyms->core;
	else if (spec->kind == MODULE_KERNEL)
		load_vmlinux(search);
	else if (found && !module->shift) /* In another boot, modules lie elsewhere. */
		module->list = search->entry->list = kallsyms_of_module(
			search->kallsyms, spec->path, module_elf_address(module, spec->start), spec->size);
}

/* All that the outcome of a search depends on. */
static char *key_of(const struct module_spec *spec)
{
	AUTO_FREE char *folder = path_folder(spec->recording.path ?: ".");
	AUTO_FREE char *written_to = path_folder(spec->recording.written_to ?: ".");
	const struct kernel_spec *kernel = &spec->kernel;
	bool of_kernel = spec->kind == MODULE_KERNEL || spec->kind == MODULE_KERNEL_MODULE ||
			 (!spec->build_id.size && text_equal(spec->path, VDSO_PATH));
	/* Whether a file without a build id is the one that ran differs from one recording to the next. */
	struct inode_id inode = spec->build_id.size ? (struct inode_id){ 0 } : spec->identity.inode;
	return xasprintf("module %" PRIx64 ".%" PRIx64 " %d %d %s %s %" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIu32
			 " %zu %s%zu %s%s %s",
			 inode.number, inode.generation, spec->kind, spec->must_be_32_bit,
			 build_id_format(&spec->build_id).text, build_id_format(&kernel->build_id).text,
			 spec->start.value, spec->size, kernel->anchor_address.value, checksum(kernel->kallsyms),
			 strlen(folder), folder, strlen(written_to), written_to, spec->path,
			 of_kernel || inode.number ? spec->recording.path ?: "" : "");
}

const struct module *module_open(struct module_cache *cache, const struct finder *finder,
				 const struct module_spec *spec)
{
	struct cache_entry *entry = cache_entry_lock(cache, key_of(spec));
	if (entry->filled)
		return &cache_entry_unlock(entry)->module;
	struct search search = { .cache = cache, .finder = finder, .spec = spec, .entry = entry };
	entry->module = (struct module){ .kind = spec->kind, .reason = UNRESOLVED_BINARY_MISSING };
	if (spec->kind == MODULE_FILE)
		load_file(&search);
	else if (spec->kind == MODULE_JIT_MAP)
		run_search(&search, WANT_JIT_MAP, spec->path, (struct build_id){ 0 }, take_jit_map);
	else
		load_kernel(&search);
	if (entry->module.image || entry->module.list)
		entry->module.reason = UNRESOLVED_NO_SYMBOL;
	return &cache_entry_unlock(entry)->module;
}

void module_locate(const struct module *module, struct elf_address address, struct location *out)
{
	*out = (struct location){ .address = address, .reason = module->reason };
	struct symbol disputed;
	if (module->image)
		image_find_sampled(module->image, address, &out->symbol);
	else if (!symtab_find(module->disputed, address, &disputed))
		symtab_find(module->list, address, &out->symbol);
}

bool module_lists(const struct module *module, struct elf_address address)
{
	struct symbol symbol;
	return symtab_find(module->list, address, &symbol);
}

struct elf_address module_elf_address(const struct module *module, struct runtime_address address)
{
	assert(module->kind != MODULE_FILE);
	return (struct elf_address){ address.value - module->shift };
}

const struct symtab *module_table_of(const struct module *module, const struct symbol *symbol)
{
	const struct image *image = module->image;
	const struct symtab *tables[] = { image ? image->functions : module->list,
					  image ? image->fuller_functions : NULL };
	for (size_t i = 0; i < COUNT_OF(tables) && module->kind != MODULE_JIT_MAP; i++) {
		const struct symtab_entry *entry = symtab_entry_at(tables[i], symbol->address);
		if (entry && entry->name == symbol->name)
			return tables[i];
	}
	return NULL;
}

enum unresolved_reason module_reason(const struct module *module)
{
	return module->reason;
}

enum file_match module_match(const struct module *module)
{
	return module->match;
}

struct build_id module_build_id(const struct module *module)
{
	return module->image ? module->image->binary->build_id : (struct build_id){ 0 };
}

const struct elf_file *module_elf(const struct module *module)
{
	return module->image ? module->image->binary : NULL;
}

struct image *module_image(const struct module *module)
{
	return module->image;
}

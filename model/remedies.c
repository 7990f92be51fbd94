#include "model/remedies.h"

#include "base/text.h"
#include "model/identity.h"

/*
 * For a recording at hand and for a stored run, each with and without the binary's build id. Without one, add-symbols
 * cannot find the runs, and a file that is put back in the recorded place is refused as a rebuilt one.
 */
struct remedy {
	const char *recorded, *stored, *recorded_without_id, *stored_without_id;
};

/* A machine's second run at an order is otherwise rejected, and replacing would remove the order's other shards. */
#define SEND_AGAIN "send the run again with --merge append. Then delete the first by its id."
#define UNDER_WHOLE_PATH "under its whole path (/bin/app as FOLDER/bin/app)"
#define GIVE_COPY(file) "copy " file " into a new folder, " UNDER_WHOLE_PATH ", and give that folder with --symfs."
#define SEND_COPY(file) "copy " file " into the run's folder, " UNDER_WHOLE_PATH ", and " SEND_AGAIN
#define WITHOUT_ID(cause, file) cause ": " GIVE_COPY(file), cause ": " SEND_COPY(file)

static const struct remedy for_files[UNRESOLVED_REASON_COUNT] = {
	[UNRESOLVED_NO_MAPPING] = { "The recording maps no code there: start the program under perf record, or attach "
				    "without --synth=no." },
	[UNRESOLVED_BINARY_MISSING] = { "Give the folder that holds the binary with --symfs.",
					"Send the binary with add-symbols.",
					WITHOUT_ID("It has no build id", "the build that ran") },
	[UNRESOLVED_BUILD_ID_MISMATCH] = { "The binary was rebuilt after the recording: give the build that was "
					   "recorded with --symfs.",
					   "The binary was rebuilt after the recording: send the build that was "
					   "recorded with add-symbols.",
					   WITHOUT_ID("The binary was replaced, and the recording has no build id",
						      "the build that ran") },
	[UNRESOLVED_NO_SYMBOL] = { "No symbol covers the code: put the debug file beside the binary, as NAME.debug. "
				   "Or " GIVE_COPY("the unstripped binary"),
				   "No symbol covers the code: send the unstripped binary or its debug file with "
				   "add-symbols.",
				   WITHOUT_ID("No symbol covers the code", "the unstripped binary") },
	[UNRESOLVED_BINARY_UNREADABLE] = { "The file is damaged, not ELF or not readable: give a whole copy with --symfs.",
					   "The file is damaged, not ELF or not readable: send a whole copy with "
					   "add-symbols.",
					   WITHOUT_ID("The file is damaged, not ELF or not readable",
						      "an intact one") },
	[UNRESOLVED_DROPPED_BY_LNT] = { "LNT's importer left this cost out: submit the raw perf.data to see where it "
					"went." },
};

static const struct remedy for_kernel = {
	"Give --kallsyms a copy of /proc/kallsyms that root made in the same boot.",
	"Put a copy of /proc/kallsyms that root made in the same boot into the run's folder, as kallsyms, and " SEND_AGAIN,
};

static const struct remedy for_vdso = {
	"Read the recording on the machine that made it, or give --symfs that machine's ~/.debug.",
	"Go to the machine that recorded it, which adds its kernel's vdso, and " SEND_AGAIN,
};

static const struct remedy for_jit_map = {
	"The code was generated at run time: have the runtime write this map, and keep it in tmp/ of a --symfs folder.",
	"The code was generated at run time: have the runtime write this map, put it in tmp/ of the run's folder, and " SEND_AGAIN,
};

/* NULL for code that a file holds. */
static const char *for_code_without_file(const char *path, enum unresolved_reason reason)
{
	if (text_equal(path, GUEST_PATH))
		return "This ran in a virtual machine: record inside it to see its functions.";
	if (text_equal(path, HYPERVISOR_PATH))
		return "This ran in the hypervisor, whose functions cannot be named.";
	if (text_equal(path, XRAY_LIBRARIES_PATH))
		return "The log only numbers its libraries: keep all of them beside the program, and load none with dlopen.";
	if (binary_is_kernel_page(path))
		return "The kernel provides this page of helpers, and no file has its symbols.";
	if (reason == UNRESOLVED_NO_SYMBOL && binary_is_jit_code(path))
		return "The runtime's map lists no function there, or several: record a shorter run, or use perf inject "
		       "--jit.";
	if (reason == UNRESOLVED_NO_SYMBOL && binary_is_kernel(path))
		return "The kernel's symbols do not cover it. It may be generated code, which perf names if it runs as root.";
	return NULL;
}

static const struct profile_binary *binary_of(const struct profile *profile, const struct profile_unresolved *row)
{
	static const struct profile_binary none = { .path = "" };
	return row->binary == NO_BINARY ? &none : &profile->binaries.items[row->binary];
}

static bool lacks_file(enum unresolved_reason reason)
{
	return reason == UNRESOLVED_BINARY_MISSING || reason == UNRESOLVED_BUILD_ID_MISMATCH ||
	       reason == UNRESOLVED_BINARY_UNREADABLE;
}

static const struct remedy *remedy_for(const char *path, enum unresolved_reason reason)
{
	if (lacks_file(reason) && binary_is_kernel(path))
		return &for_kernel;
	if (lacks_file(reason) && text_after(path, "[vdso"))
		return &for_vdso;
	if (lacks_file(reason) && binary_is_jit_code(path) && text_ends_with(path, ".map"))
		return &for_jit_map;
	return &for_files[reason];
}

const char *unresolved_remedy(const struct profile *profile, const struct profile_unresolved *row)
{
	const struct profile_binary *binary = binary_of(profile, row);
	const char *fixed = for_code_without_file(binary->path, row->reason);
	if (fixed)
		return fixed;
	const struct remedy *remedy = remedy_for(binary->path, row->reason);
	if (remedy == &for_files[row->reason] && lacks_file(row->reason) && !binary->build_id &&
	    text_ends_with(binary->path, " (deleted)"))
		return "The file was deleted while it ran, and has no build id: record again with --buildid-mmap, or leave the file in place.";
	const char *without_id = profile->is_stored ? remedy->stored_without_id : remedy->recorded_without_id;
	return (binary->build_id ? NULL : without_id) ?: (profile->is_stored ? remedy->stored : NULL) ?: remedy->recorded;
}

const char *unresolved_remedy_on_bot(const struct profile *profile, const struct profile_unresolved *row)
{
	static const char *const on_bot[UNRESOLVED_REASON_COUNT] = {
		[UNRESOLVED_BINARY_MISSING] = "The binary was gone when the test ended: leave it in place.",
		[UNRESOLVED_BUILD_ID_MISMATCH] = "The binary was rebuilt while the test ran: build it beforehand.",
		[UNRESOLVED_NO_SYMBOL] =
			"No symbol covers the code: do not strip the binary, or install its debug file.",
		[UNRESOLVED_BINARY_UNREADABLE] = "The file is damaged, not ELF or not readable by this user.",
	};
	const char *path = binary_of(profile, row)->path;
	const struct remedy *remedy = remedy_for(path, row->reason);
	if (remedy == &for_jit_map)
		return "The code was generated at run time: have the runtime write this map.";
	if (remedy == &for_kernel || remedy == &for_vdso)
		return "The kernel does not show this code's symbols to this user.";
	return for_code_without_file(path, row->reason) ?: on_bot[row->reason] ?: remedy->recorded;
}

bool unresolved_awaits_symbols(const struct profile *profile, const struct profile_unresolved *row)
{
	return profile->is_stored && unresolved_remedy(profile, row) == for_files[row->reason].stored;
}

#include "model/remedies.h"

#include "base/text.h"
#include "model/identity.h"

/* For a recording at hand, and for a stored run with and without the build id by which add-symbols goes. */
struct remedy {
	const char *recorded, *stored, *stored_without_id;
};

static const struct remedy for_files[UNRESOLVED_REASON_COUNT] = {
	[UNRESOLVED_NO_MAPPING] = { "The recording maps no code there: start the program under perf record, or attach "
				    "without --synth=no." },
	[UNRESOLVED_BINARY_MISSING] = { "Give the folder that holds the binary with --symfs.",
					"Send the binary with add-symbols.",
					"It has no build id, so send the run again with the binary in its folder." },
	[UNRESOLVED_BUILD_ID_MISMATCH] = { "The binary was rebuilt after the recording: give the build that was "
					   "recorded with --symfs.",
					   "The binary was rebuilt after the recording: send the build that was "
					   "recorded with add-symbols.",
					   "The binary was rebuilt after the recording: send the run again with the "
					   "build that was recorded." },
	[UNRESOLVED_NO_SYMBOL] = { "No symbol covers the code: give the unstripped binary or its debug file.",
				   "No symbol covers the code: send the unstripped binary or its debug file with "
				   "add-symbols.",
				   "No symbol covers the code: send the run again with the unstripped binary." },
	[UNRESOLVED_BINARY_UNREADABLE] = { "The file is damaged, not ELF or not readable: give a whole copy with --symfs.",
					   "The file is damaged, not ELF or not readable: send a whole copy with "
					   "add-symbols.",
					   "The file is damaged, not ELF or not readable: send the run again with a "
					   "whole copy." },
	[UNRESOLVED_DROPPED_BY_LNT] = { "LNT's importer left this cost out: submit the raw perf.data to see where it "
					"went." },
};

static const struct remedy for_kernel = {
	"Give --kallsyms a copy of /proc/kallsyms that root made in the same boot.",
	"Send the run again with a file named kallsyms in its folder: a copy of /proc/kallsyms that root made in the "
	"same boot.",
};

static const struct remedy for_vdso = {
	"Read the recording on the machine that made it, or give --symfs that machine's ~/.debug.",
	"Send the run from the machine that recorded it, which adds its kernel's vdso.",
};

static const struct remedy for_jit_map = {
	"The code was generated at run time: have the runtime write this map, and keep it in tmp/ of a --symfs folder.",
	"The code was generated at run time: have the runtime write this map, and send it in tmp/ of the run's folder.",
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

const char *unresolved_remedy(const struct profile *profile, const struct profile_unresolved *row)
{
	const struct profile_binary *binary = row->binary == NO_BINARY ? &(struct profile_binary){ .path = "" }
								       : &profile->binaries.items[row->binary];
	const char *fixed = for_code_without_file(binary->path, row->reason);
	if (fixed)
		return fixed;
	const struct remedy *remedy = &for_files[row->reason];
	bool lacks_file = row->reason == UNRESOLVED_BINARY_MISSING || row->reason == UNRESOLVED_BUILD_ID_MISMATCH ||
			  row->reason == UNRESOLVED_BINARY_UNREADABLE;
	if (lacks_file && binary_is_kernel(binary->path))
		remedy = &for_kernel;
	else if (lacks_file && text_after(binary->path, "[vdso"))
		remedy = &for_vdso;
	else if (lacks_file && binary_is_jit_code(binary->path) && text_ends_with(binary->path, ".map"))
		remedy = &for_jit_map;
	if (!profile->is_stored && lacks_file && remedy == &for_files[row->reason] && !binary->build_id)
		return "It has no build id, so give --symfs a folder that holds the build that ran under its whole path.";
	if (!profile->is_stored)
		return remedy->recorded;
	return (binary->build_id ? NULL : remedy->stored_without_id) ?: remedy->stored ?: remedy->recorded;
}

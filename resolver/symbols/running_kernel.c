#include "resolver/symbols/running_kernel.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum { LARGEST_NOTES = 1 << 20 };

bool running_kernel_made(const struct recording_place *recording)
{
	struct utsname here;
	if (!recording->kernel_id.size)
		return uname(&here) == 0 && text_equal(recording->host, here.nodename) &&
		       text_equal(recording->release, here.release);
	AUTO_BUFFER notes = { 0 };
	SCOPED(error) err = file_read("/sys/kernel/notes", LARGEST_NOTES, &notes);
	return !err && memmem(notes.data, notes.size, recording->kernel_id.bytes, recording->kernel_id.size);
}

bool running_kernel_made_since_boot(const struct recording_place *recording)
{
	struct stat status;
	struct timespec up;
	return recording->path && stat(recording->path, &status) == 0 && clock_gettime(CLOCK_BOOTTIME, &up) == 0 &&
	       (double)status.st_mtime >= clock_now() - (double)up.tv_sec && running_kernel_made(recording);
}

struct bytes running_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT
	return (struct bytes){ (const uint8_t *)header,
			       header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0 };
}

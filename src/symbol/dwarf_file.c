#include "symbol/dwarf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/file.h"
#include "binary/debug_file.h"

/* Whether all of it is within our limits, and it has no link that libdw would follow blindly. */
static bool is_harmless(const struct image *image)
{
	if (!image || image->has_hidden_sections)
		return false;
	vector_for_each(section, &image->sections)
		if (strstr(section->name, "gnu_debugaltlink"))
			return false;
	return true;
}

static Dwarf *read_dwarf(const struct image *image, struct dwarf_sections *sections)
{
	if (!image || !dwarf_sections_open(sections, image))
		return NULL;
	Dwarf *dwarf = dwarf_begin_elf(sections->elf, DWARF_C_READ, NULL);

	shortage_check_errno(image->shortage, dwarf);
	/* Everything has been read, so the image may be closed. */
	elf_cntl(sections->elf, ELF_C_FDDONE);
	return dwarf;
}

/* Left to itself, libdw would take any file at the shared one's path, whatever its build id. */
static bool attach_shared(struct dwarf_file *file, const struct search *search,
			  const struct image *debug)
{
	const char *path;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &bytes);

	if (size <= 0)
		return size == 0;
	struct build_id id = build_id_from_bytes(bytes, (size_t)size);
	AUTO(image_release) struct image *shared = debug_file_find_shared(search, debug, path, &id);

	if (!is_harmless(shared) ||
	    !(file->shared_dwarf = read_dwarf(shared, &file->shared_sections)))
		return false;
	dwarf_setalt(file->dwarf, file->shared_dwarf);
	return true;
}

bool dwarf_file_open(struct dwarf_file *file, const struct search *search, struct image *image)
{
	AUTO(image_release) struct image *debug = debug_file_find(search, image, ".debug_info");

	file->shortage = search->shortage;
	if (!(file->dwarf = read_dwarf(debug, &file->sections)))
		return false;
	file->path = image_real_path(debug);
	return attach_shared(file, search, debug);
}

/* libdw would wait for ever on a FIFO, open a device, and unpack sections of any size. */
static bool is_absent_or_harmless(const struct dwarf_file *file, const struct buffer *path)
{
	const char *text = (const char *)path->bytes;
	struct stat status;

	if (!shortage_check(file->shortage, !path->failed))
		return false;
	if (stat(text, &status))
		return true;
	AUTO(image_release)
	struct image *image = image_open(file_open_regular(text), text, file->shortage);

	return is_harmless(image);
}

/* Each of the three parts counts from the one before, unless it is absolute. */
static bool may_open(const struct dwarf_file *file, const char *beside, const char *folder,
		     const char *name)
{
	AUTO(buffer_release) struct buffer path = { 0 };

	if (*name != '/' && *folder != '/')
		buffer_printf(&path, "%.*s/", (int)(strrchr(beside, '/') - beside), beside);
	if (*name != '/' && *folder)
		buffer_printf(&path, "%s/", folder);
	buffer_printf(&path, "%s", name);
	return is_absent_or_harmless(file, &path);
}

/* libdw takes no descriptor for these files, so all that can be done is to look before it does. */
bool dwarf_file_may_open_split(const struct dwarf_file *file, Dwarf_Die *skeleton)
{
	AUTO(buffer_release) struct buffer package = { 0 };
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute)
					 ?: dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
	const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	const char *beside = file->path ?: "/";

	buffer_printf(&package, "%s.dwp", beside);
	return name && may_open(file, beside, "", name) &&
	       may_open(file, beside, folder ?: "", name) && is_absent_or_harmless(file, &package);
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(take(file->dwarf));
	dwarf_end(take(file->shared_dwarf));
	free(take(file->path));
	dwarf_sections_close(&file->sections);
	dwarf_sections_close(&file->shared_sections);
}

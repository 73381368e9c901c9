#include "event/probe.h"

#include <gelf.h>

#include "base/file.h"
#include "event/nearest.h"

enum {
	VERSION_HIDDEN = 0x8000
};

static struct ringtap_error *choose_pmu(struct event_spec *spec, const pmu_list *pmus,
					const char *name, bool on_return)
{
	const struct pmu *pmu = pmu_list_find(pmus, name);

	if (!pmu)
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED, "this kernel has no %s PMU", name),
			"that takes Linux 4.17 or later, built with CONFIG_%cPROBE_EVENTS",
			*name == 'k' ? 'K' : 'U');
	spec->attr.type = pmu->type;
	return on_return ? pmu_encode(pmu, "retprobe", 1, &spec->attr) : NULL;
}

/* Removes +OFFSET from the end of `place`, and parses it. */
static struct ringtap_error *take_offset(char *place, bool on_return, uint64_t *offset)
{
	strsep(&place, "+");
	*offset = 0;
	if (place && !word_number(word_trim(place), offset))
		return error_advise(
			error_new(RINGTAP_ERROR_INVALID, "'%s' is not an offset", place),
			"write it as SYMBOL+16 or SYMBOL+0x10");
	if (*offset && on_return)
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "a return probe goes at the start of a function"),
				    "leave out the offset");
	return NULL;
}

struct ringtap_error *probe_kernel(struct event_spec *spec, const pmu_list *pmus, char *place,
				   bool on_return)
{
	uint64_t offset;
	struct ringtap_error *error = take_offset(place, on_return, &offset)
					      ?: choose_pmu(spec, pmus, "kprobe", on_return);

	if (error)
		return error;
	spec->attr.probe_offset = offset;
	return (spec->probe = strdup(word_trim(place))) ? NULL : error_no_memory();
}

/* Whether a dynamic symbol is an old version, which newly linked programs do not call. */
static bool is_superseded(Elf *elf, int index)
{
	GElf_Shdr header;
	GElf_Versym version;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_GNU_versym)
			return gelf_getversym(elf_getdata(section, NULL), index, &version) &&
			       version & VERSION_HIDDEN;
	return false;
}

/*
 * Finds the function named `nearest->word`. The other functions are offered to `nearest` as
 * suggestions.
 */
static bool find_function(Elf *elf, struct nearest *nearest, GElf_Sym *symbol)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		Elf_Data *table = elf_getdata(section, NULL);

		for (int i = 0; gelf_getsym(table, i, symbol); i++) {
			const char *name = elf_strptr(elf, header.sh_link, symbol->st_name);
			int type = GELF_ST_TYPE(symbol->st_info);

			if (!name || symbol->st_shndx == SHN_UNDEF ||
			    (type != STT_FUNC && type != STT_GNU_IFUNC))
				continue;
			if (strcmp(name, nearest->word) != 0)
				nearest_offer(nearest, name);
			else if (header.sh_type == SHT_SYMTAB || !is_superseded(elf, i))
				return true;
		}
	}
	return false;
}

static bool find_file_offset(Elf *elf, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	}
	return false;
}

static struct ringtap_error *locate_in(Elf *elf, const char *path, const char *name,
				       uint64_t *offset)
{
	struct nearest nearest = { .word = name };
	GElf_Sym symbol;

	if (elf_kind(elf) != ELF_K_ELF)
		return error_advise(error_new(RINGTAP_ERROR_FORMAT, "%s is not an ELF file", path),
				    "name a program or a shared library");
	if (!find_function(elf, &nearest, &symbol))
		return nearest_advise(
			&nearest,
			error_new(RINGTAP_ERROR_NOT_FOUND, "%s has no function '%s'", path, name),
			"give a name as nm or nm -D shows it, or an offset in the file, as 0x1130");
	if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
		return error_advise(
			error_new(RINGTAP_ERROR_UNSUPPORTED,
				  "%s only chooses an implementation when %s is loaded", name,
				  path),
			"probe that implementation, by its name or its offset in the file");
	if ((symbol.st_size && *offset >= symbol.st_size) ||
	    !find_file_offset(elf, symbol.st_value + *offset, offset))
		return error_advise(error_new(RINGTAP_ERROR_INVALID,
					      "that place is outside the code of %s in %s", name,
					      path),
				    "give an offset inside the function, in the file that runs");
	return NULL;
}

/* Converts an offset in the function to an offset in the file. */
static struct ringtap_error *locate(const char *path, const char *name, uint64_t *offset)
{
	AUTO_CLOSE int fd = file_open_regular(path);

	if (fd < 0)
		return error_system(errno, "cannot read %s", path);
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct ringtap_error *error = locate_in(elf, path, name, offset);

	elf_end(elf);
	return error;
}

struct ringtap_error *probe_file(struct event_spec *spec, const pmu_list *pmus, const char *path,
				 char *place, bool on_return)
{
	struct ringtap_error *error = choose_pmu(spec, pmus, "uprobe", on_return);
	uint64_t offset = 0;

	if (error)
		return error;
	if (!(spec->probe = realpath(path, NULL)))
		return error_advise(
			error_system(errno, "cannot probe '%s'", path),
			"give the path of a program or library, as in uprobe:./server:main");
	if (!word_number(place, &offset))
		error = take_offset(place, on_return, &offset)
				?: locate(spec->probe, word_trim(place), &offset);
	spec->attr.probe_offset = offset;
	return error;
}

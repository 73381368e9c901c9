#include "symbol/dwarf_view.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbol/dwarf_peek.h"

enum {
	SHOWN_SECTIONS = SECTION_CU_INDEX,
	NAMES_SECTION = 1,
	FIRST_SECTION = 2
};

/* An ELF file of headers alone. libelf's record of each section is pointed at our bytes. */
struct dwarf_shell {
	Elf64_Ehdr header;
	Elf64_Shdr sections[FIRST_SECTION + SHOWN_SECTIONS];
	char names[1 + SHOWN_SECTIONS][SECTION_NAME_SIZE];

	/* These lie here, where any entry leads to them. */
	struct dwarf_parts parts;
	struct shortage *shortage;
	struct map headings; /* by their offset */
};

/*
 * libdw gives a line table's files only with all its lines, which are slow to decode. So it gets a
 * copy that ends before the first of them.
 */
struct line_heading {
	struct dwarf_view view;
	Dwarf_Files *files;
	unsigned char bytes[];
};

static void to_byte_order(void *items, size_t size, Elf_Type type, unsigned char encoding)
{
	Elf_Data data = { .d_buf = items, .d_type = type, .d_size = size, .d_version = EV_CURRENT };

	elf64_xlatetof(&data, &data, encoding);
}

static void fill_shell(struct dwarf_shell *shell, bool is_split, bool swapped)
{
	const unsigned char encoding = swapped == HOST_IS_BIG_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB;

	shell->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, encoding, EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_shoff = offsetof(struct dwarf_shell, sections),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = COUNT_OF(shell->sections),
		.e_shstrndx = NAMES_SECTION,
	};
	shell->sections[NAMES_SECTION] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct dwarf_shell, names),
		.sh_size = sizeof(shell->names),
	};
	for (unsigned kind = 0; kind < SHOWN_SECTIONS; kind++) {
		dwarf_section_name(kind, is_split, shell->names[1 + kind]);
		shell->sections[FIRST_SECTION + kind] = (Elf64_Shdr){
			.sh_name = (1 + kind) * SECTION_NAME_SIZE,
			.sh_type = SHT_PROGBITS,
			.sh_offset = offsetof(struct dwarf_shell, names),
			.sh_size = 1,
		};
	}
	to_byte_order(&shell->header, sizeof(shell->header), ELF_T_EHDR, encoding);
	to_byte_order(shell->sections, sizeof(shell->sections), ELF_T_SHDR, encoding);
}

bool dwarf_view_open(struct dwarf_view *view, const struct dwarf_parts *parts, bool is_split,
		     struct shortage *shortage)
{
	if (!shortage_check(shortage, (view->shell = calloc(1, sizeof(*view->shell)))))
		return false;
	view->shell->parts = *parts;
	view->shell->shortage = shortage;
	fill_shell(view->shell, is_split, parts->of[SECTION_INFO].swapped);
	if (!shortage_check(shortage,
			    (view->elf = elf_memory((char *)view->shell, sizeof(*view->shell)))))
		return false;
	for (unsigned kind = 0; kind < SHOWN_SECTIONS; kind++) {
		Elf_Data *data = elf_getdata(elf_getscn(view->elf, FIRST_SECTION + kind), NULL);

		if (!shortage_check(shortage, data))
			return false;
		/*
		 * libdw refuses a file of strings alone, as dwz may make, so a byte of lines stays.
		 */
		if (kind == SECTION_LINE && !cursor_left(&parts->of[kind]))
			continue;
		data->d_buf = (void *)parts->of[kind].at;
		data->d_size = cursor_left(&parts->of[kind]);
	}
	errno = 0;
	view->dwarf = dwarf_begin_elf(view->elf, DWARF_C_READ, NULL);
	return shortage_check_errno(shortage, view->dwarf);
}

static void heading_free(struct line_heading *heading)
{
	dwarf_view_close(&heading->view);
	free(heading);
}

void dwarf_view_close(struct dwarf_view *view)
{
	if (!view->shell)
		return;
	map_for_each(slot, &view->shell->headings)
		heading_free(slot->pointer);
	map_release(&view->shell->headings);
	dwarf_end(take(view->dwarf));
	elf_end(take(view->elf));
	free(take(view->shell));
}

static struct dwarf_shell *shell_of(const Dwarf_Die *entry)
{
	return (void *)elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(entry->cu)), NULL);
}

/* NULL for an entry that lies in another section, or in one that was read whole. */
static struct dwarf_shelf *shelf_of(const Dwarf_Die *entry)
{
	const struct dwarf_shell *shell = shell_of(entry);
	struct dwarf_shelf *shelf = shell ? shell->parts.shelf : NULL;

	return shelf && (uintptr_t)entry->addr - (uintptr_t)shelf->bytes < shelf->size ? shelf
										       : NULL;
}

bool dwarf_fetch_unit(const Dwarf_Die *entry)
{
	struct dwarf_shelf *shelf = shelf_of(entry);

	return !shelf || dwarf_shelf_fetch(shelf, entry->addr);
}

bool dwarf_fetch_head(Dwarf_Die *unit)
{
	Dwarf_Die child;

	return !shelf_of(unit) ||
	       (!dwarf_child(unit, &child) &&
		(char *)child.addr - (char *)unit->addr < SHELF_HEAD / 2) ||
	       dwarf_fetch_unit(unit);
}

/* NULL unless the table is of DWARF 5, and sound. Earlier ones need their unit for its folder. */
static struct line_heading *read_heading(const struct dwarf_shell *shell, uint64_t offset)
{
	struct dwarf_parts parts = { .of = { [SECTION_STR] = shell->parts.of[SECTION_STR],
					     [SECTION_LINE_STR] =
						     shell->parts.of[SECTION_LINE_STR] } };
	const struct cursor table = dwarf_peek_line_heading(shell->parts.of[SECTION_LINE], offset);

	if (table.failed)
		return NULL;
	const size_t size = cursor_left(&table);
	const uint32_t length = (uint32_t)(size - sizeof(length));
	struct line_heading *heading = calloc(1, sizeof(*heading) + size + SECTION_PADDING);
	Dwarf_CU *unit = NULL;
	Dwarf_Off next;

	if (!shortage_check(shell->shortage, heading))
		return NULL;
	memcpy(heading->bytes, table.at, size);
	memcpy(heading->bytes, &(uint32_t){ table.swapped ? __builtin_bswap32(length) : length },
	       sizeof(length));
	parts.of[SECTION_LINE] = cursor_over(heading->bytes, size);
	parts.of[SECTION_INFO].swapped = table.swapped;
	if (dwarf_view_open(&heading->view, &parts, false, shell->shortage) &&
	    !dwarf_next_lines(heading->view.dwarf, 0, &next, &unit, &heading->files, NULL, NULL,
			      NULL))
		return heading;
	heading_free(heading);
	return NULL;
}

Dwarf_Files *dwarf_unit_files(Dwarf_Die *unit)
{
	struct dwarf_shell *shell = shell_of(unit);
	struct line_heading *heading = NULL;
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word offset;

	if (shell && !dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) &&
	    !(heading = map_pointer(&shell->headings, offset)) &&
	    (heading = read_heading(shell, offset)) &&
	    !map_set_pointer(&shell->headings, offset, heading))
		heading_free(take(heading));
	if (heading)
		return heading->files;
	errno = 0;
	return dwarf_getsrcfiles(unit, &files, NULL) ? NULL : files;
}

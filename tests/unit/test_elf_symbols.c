#include <dlfcn.h>
#include <gelf.h>
#include <link.h>
#include <sys/mman.h>

#include "base/file.h"
#include "symbol/elf_symbols.h"
#include "unit.h"

static struct shortage shortage;

enum {
	TEXT_ADDRESS = 0x10000,
	TEXT_OFFSET = 0x200,
	TEXT_SIZE = 0x100,
	NAMES_OFFSET = 0x400,
	SYMBOLS_OFFSET = 0x800,
	SECTIONS_OFFSET = 0xc00
};

static const struct made_symbol {
	const char *name;
	unsigned at, size, type, binding;
} made_symbols[] = {
	{ "local", 0x00, 0x10, STT_FUNC, STB_LOCAL },
	{ "weak", 0x00, 0x10, STT_FUNC, STB_WEAK },
	{ "__global", 0x00, 0x10, STT_FUNC, STB_GLOBAL },
	{ "global@@VERSION_1", 0x00, 0, STT_FUNC, STB_GLOBAL },
	{ "loop", 0x08, 0, STT_NOTYPE, STB_LOCAL },
	{ "last", 0xf0, 0, STT_FUNC, STB_GLOBAL },
	{ "label", 0x20, 0, STT_NOTYPE, STB_LOCAL },
	{ "$x", 0x24, 0, STT_NOTYPE, STB_LOCAL },
	{ ".L1", 0x28, 0, STT_NOTYPE, STB_LOCAL },
	{ "chooser", 0x30, 0x10, STT_GNU_IFUNC, STB_GLOBAL },
	{ "object", 0x40, 0x10, STT_OBJECT, STB_GLOBAL },
	{ "_etext", TEXT_SIZE, 0, STT_NOTYPE, STB_GLOBAL },
	{ "stub", 0x50, 2, STT_FUNC, STB_GLOBAL },
	{ "one_of_two", 0x60, 2, STT_FUNC, STB_GLOBAL },
	{ "two_of_two", 0x70, 2, STT_FUNC, STB_GLOBAL },
};

static Elf_Data *add_section(Elf *elf, GElf_Shdr header, void *bytes, Elf_Type type)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	*data = (Elf_Data){ bytes, type, EV_CURRENT, header.sh_size, 0, 1 };
	assert_true(gelf_update_shdr(section, &header));
	return data;
}

static int make_file(int class, int byte_order)
{
	/* The stubs jump to 0xc0, 0x80 and 0x80. */
	unsigned char text[TEXT_SIZE] = { [0x50] = 0xeb, 0x6e,		[0x60] = 0xeb,
					  0x1e,		 [0x70] = 0xeb, 0x0e };
	Elf64_Sym entries[COUNT_OF(made_symbols)];
	char names[256] = "", *name = names + 1;
	int fd = memfd_create("elf", 0);

	elf_version(EV_CURRENT);
	AUTO(image_close_elf) Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	GElf_Ehdr header = { .e_ident = { [EI_CLASS] = class, [EI_DATA] = byte_order },
			     .e_type = ET_DYN,
			     .e_machine = EM_X86_64,
			     .e_version = EV_CURRENT,
			     .e_phoff = 64,
			     .e_phnum = 1,
			     .e_shoff = SECTIONS_OFFSET,
			     .e_shstrndx = 2 };
	GElf_Phdr segment = { .p_type = PT_LOAD,
			      .p_offset = TEXT_OFFSET,
			      .p_vaddr = TEXT_ADDRESS,
			      .p_filesz = 2 * TEXT_SIZE };

	assert_true(gelf_newehdr(elf, class) && gelf_update_ehdr(elf, &header) &&
		    gelf_newphdr(elf, 1) && gelf_update_phdr(elf, 0, &segment));
	add_section(elf,
		    (GElf_Shdr){ .sh_type = SHT_PROGBITS,
				 .sh_flags = SHF_EXECINSTR,
				 .sh_addr = TEXT_ADDRESS,
				 .sh_offset = TEXT_OFFSET,
				 .sh_size = TEXT_SIZE,
				 .sh_addralign = 1 },
		    text, ELF_T_BYTE);
	add_section(elf,
		    (GElf_Shdr){ .sh_type = SHT_STRTAB,
				 .sh_offset = NAMES_OFFSET,
				 .sh_size = sizeof(names),
				 .sh_addralign = 1 },
		    names, ELF_T_BYTE);
	Elf_Data *data = add_section(
		elf,
		(GElf_Shdr){ .sh_type = SHT_SYMTAB,
			     .sh_link = 2,
			     .sh_offset = SYMBOLS_OFFSET,
			     .sh_size = gelf_fsize(elf, ELF_T_SYM, COUNT_OF(entries), EV_CURRENT),
			     .sh_addralign = 1 },
		entries, ELF_T_SYM);

	for (size_t i = 0; i < COUNT_OF(entries); i++) {
		const struct made_symbol *made = &made_symbols[i];
		GElf_Sym entry = { name - names,
				   GELF_ST_INFO(made->binding, made->type),
				   0,
				   1,
				   TEXT_ADDRESS + made->at,
				   made->size };

		name = stpcpy(name, made->name) + 1;
		assert_true(gelf_update_sym(data, i, &entry));
	}
	elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
	assert_true(elf_update(elf, ELF_C_WRITE) > 0);
	return fd;
}

static const char *name_at(const struct symbol_table *table, uint64_t offset)
{
	const struct symbol *symbol = symbol_table_find(table, offset);

	return symbol ? symbol_name(table, symbol) : "";
}

static void reads_every_class_and_byte_order(void **state)
{
	static const struct {
		unsigned at;
		const char *name;
	} cases[] = {
		{ 0x00, "global" }, { 0x0f, "global" },	 { 0x10, "" },
		{ 0x2f, "label" },  { 0x30, "chooser" }, { 0x40, "" },
		{ 0xc0, "" },	    { 0xff, "last" },	 { 0x100, "" },
	};

	(void)state;
	for (int kind = 0; kind < 4; kind++) {
		AUTO(symbol_table_release) struct symbol_table table = { 0 };
		AUTO(image_release)
		struct image *image =
			image_open(make_file(ELFCLASS32 + kind % 2, ELFDATA2LSB + kind / 2), "made",
				   &shortage);

		assert_true(image && elf_symbols_load(image, &table));
		for (size_t i = 0; i < COUNT_OF(cases); i++)
			assert_string_equal(name_at(&table, TEXT_OFFSET + cases[i].at),
					    cases[i].name);
	}
}

static void names_a_vdso_body_after_its_only_caller(void **state)
{
	AUTO(symbol_table_release) struct symbol_table table = { 0 };
	AUTO(image_release)
	struct image *image = image_open(make_file(ELFCLASS64, ELFDATA2LSB), "[vdso]", &shortage);

	(void)state;
	assert_true(image && elf_symbols_load(image, &table));
	assert_string_equal(name_at(&table, TEXT_OFFSET + 0xc0), "stub");
	assert_string_equal(name_at(&table, TEXT_OFFSET + 0xef), "stub");
	assert_string_equal(name_at(&table, TEXT_OFFSET + 0x80), "");
}

static void assert_names_own(const void *function, const char *expected)
{
	AUTO(symbol_table_release) struct symbol_table table = { 0 };
	struct link_map *map;
	uint64_t offset;
	Dl_info info;

	assert_true(dladdr1(function, &info, (void **)&map, RTLD_DL_LINKMAP));
	const char *path = map->l_name[0] ? map->l_name : "/proc/self/exe";
	AUTO(image_release)
	struct image *image = path[0] == '/' ? image_open(file_open_regular(path), path, &shortage)
					     : image_open_vdso(&shortage);

	assert_true(image && elf_symbols_load(image, &table));
	assert_true(image_offset_of(image, (uintptr_t)function - map->l_addr, &offset));
	assert_non_null(strstr(name_at(&table, offset), expected));
}

static void names_this_program_and_its_libraries(void **state)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	void *get_time = vdso ? dlsym(vdso, "__vdso_clock_gettime") : NULL;

	(void)state;
	assert_names_own(names_this_program_and_its_libraries, __func__);
	assert_names_own(dlsym(RTLD_NEXT, "elf_begin"), "elf_begin");
	if (get_time)
		assert_names_own(get_time, "clock_gettime");
}

static void survives_damage(void **state)
{
	AUTO_CLOSE int fd = make_file(ELFCLASS64, ELFDATA2LSB);
	unsigned char bytes[4096];
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 500; round++) {
		AUTO(symbol_table_release) struct symbol_table table = { 0 };
		ssize_t size = pread(fd, bytes, sizeof(bytes), 0);

		for (int i = 0; i < 40; i++)
			bytes[TEXT_OFFSET + random_next(&seed) % (size - TEXT_OFFSET)] =
				random_next(&seed);
		AUTO(image_release)
		struct image *image =
			image_open(file_from_memory(bytes, size), "[vdso]", &shortage);

		assert_true(image && elf_symbols_load(image, &table));
		vector_for_each(symbol, &table.symbols)
			assert_true(symbol->name + strlen(symbol_name(&table, symbol)) <
				    table.names.size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_every_class_and_byte_order),
		cmocka_unit_test(names_a_vdso_body_after_its_only_caller),
		cmocka_unit_test(names_this_program_and_its_libraries),
		cmocka_unit_test(survives_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

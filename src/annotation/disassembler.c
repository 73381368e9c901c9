#include "annotation/disassembler.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>

enum {
	OLDEST_LLVM = 11,
	NEWEST_LLVM = 30,
	/* From llvm-c/Disassembler.h. */
	OPTION_HEXADECIMAL = 2,
	OPTION_OTHER_SYNTAX = 4,
	REFERENCE_BRANCH = 1,
	REFERENCE_LOAD = 2,
	MNEMONIC_COLUMNS = 7,
	MOST_PREFIXES = 4
};

typedef const char *lookup_fn(void *context, uint64_t value, uint64_t *kind, uint64_t address,
			      const char **name);
typedef void *create_fn(const char *triple, const char *cpu, const char *features, void *context,
			int tag, void *describe, lookup_fn *lookup);

static const struct {
	uint16_t machine;
	const char *target, *triple, *features;
} machines[] = {
	{ EM_X86_64, "X86", "x86_64-linux-gnu", "" },
	{ EM_386, "X86", "i686-linux-gnu", "" },
	{ EM_AARCH64, "AArch64", "aarch64-linux-gnu",
	  "+v8.7a,+sve2,+crypto,+aes,+sha2,+sha3,+sm4,+fullfp16,+mte,+rand" },
};

/* LLVM does not survive being unloaded. */
static void *load_library(void)
{
	static const char *const endings[][2] = { { "libLLVM.so.", ".1" },
						  { "libLLVM-", ".so.1" },
						  { "libLLVM-", ".so" } };
	void *library = NULL;
	char name[32];

	for (int version = NEWEST_LLVM; !library && version >= OLDEST_LLVM; version--)
		for (size_t i = 0; !library && i < COUNT_OF(endings); i++) {
			snprintf(name, sizeof(name), "%s%d%s", endings[i][0], version,
				 endings[i][1]);
			library = dlopen(name, RTLD_LAZY | RTLD_NODELETE);
		}
	return library;
}

static bool start_target(void *library, const char *target)
{
	static const char *const parts[] = { "TargetInfo", "TargetMC", "Disassembler" };
	char name[64];

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		snprintf(name, sizeof(name), "LLVMInitialize%s%s", target, parts[i]);
		void (*initialise)(void) = dlsym(library, name);

		if (!initialise)
			return false;
		initialise();
	}
	return true;
}

/* LLVM asks for a name for each address in an instruction, and so tells what they are. */
static const char *hear_of_address(void *context, uint64_t value, uint64_t *kind, uint64_t address,
				   const char **name)
{
	struct disassembled *current = ((struct disassembler *)context)->current;

	(void)address;
	if (*kind == REFERENCE_BRANCH || *kind == REFERENCE_LOAD) {
		current->reference = *kind == REFERENCE_BRANCH ? REFERS_BY_JUMP : REFERS_TO_SLOT;
		current->target = value;
	}
	*kind = 0;
	return *name = NULL;
}

bool disassembler_open(struct disassembler *disassembler, uint16_t machine, bool intel_syntax)
{
	size_t i = 0;

	while (i < COUNT_OF(machines) && machines[i].machine != machine)
		i++;
	void *library = disassembler->library = i < COUNT_OF(machines) ? load_library() : NULL;

	if (!library || !start_target(library, machines[i].target))
		return false;
	create_fn *create = dlsym(library, "LLVMCreateDisasmCPUFeatures");
	int (*set_options)(void *, uint64_t) = dlsym(library, "LLVMSetDisasmOptions");

	disassembler->decode = dlsym(library, "LLVMDisasmInstruction");
	disassembler->dispose = dlsym(library, "LLVMDisasmDispose");
	if (!create || !set_options || !disassembler->decode || !disassembler->dispose ||
	    !(disassembler->context = create(machines[i].triple, "", machines[i].features,
					     disassembler, 0, NULL, hear_of_address)))
		return false;
	/* Another syntax starts with a fresh set of options. */
	if (intel_syntax && machine != EM_AARCH64)
		set_options(disassembler->context, OPTION_OTHER_SYNTAX);
	set_options(disassembler->context, OPTION_HEXADECIMAL);
	return true;
}

static bool is_call(const char *mnemonic)
{
	return strstr(mnemonic, "call") || strcmp(mnemonic, "bl") == 0;
}

/* LLVM puts a tab before each prefix, the mnemonic and the operands, and then maybe a comment. */
static void tidy(char *text, struct disassembled *result)
{
	text[strcspn(text, "\n")] = '\0';
	*(strstr(text, "  #") ?: strstr(text, "  //") ?: strchr(text, '\0')) = '\0';
	for (char *end = strchr(text, '\0'); end > text && strchr(" \t", end[-1]);)
		*--end = '\0';
	text += strspn(text, "\t ");
	char *operands = strrchr(text, '\t');

	if (operands)
		*operands++ = '\0';
	for (char *tab; (tab = strchr(text, '\t'));)
		*tab = ' ';
	if (result->reference == REFERS_BY_JUMP && operands) {
		*(strrchr(operands, ' ') ? strrchr(operands, ' ') + 1 : operands) = '\0';
		result->reference = is_call(text) ? REFERS_BY_CALL : REFERS_BY_JUMP;
	} else if (result->reference && !is_call(text) && !strstr(text, "jmp")) {
		result->reference = REFERS_TO_DATA;
	}
	snprintf(result->text, sizeof(result->text), operands ? "%-*.40s %.140s" : "%-*.40s%.140s",
		 operands ? MNEMONIC_COLUMNS : 0, text, operands ?: "");
}

/* LLVM takes these for instructions of their own. */
static bool is_lone_prefix(const char *text)
{
	static const char *const prefixes[] = { "lock", "xacquire", "xrelease", "rex64", "data16" };

	text += strspn(text, "\t ");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (strcmp(text, prefixes[i]) == 0)
			return true;
	return false;
}

void disassemble(struct disassembler *disassembler, const uint8_t *bytes, size_t size,
		 uint64_t address, struct disassembled *result)
{
	char text[sizeof(result->text)] = "", *end = text;
	size_t more;

	*result = (struct disassembled){ .size = 0 };
	disassembler->current = result;
	do {
		end = strchr(end, '\0');
		more = disassembler->decode(disassembler->context, bytes + result->size,
					    size - result->size, address + result->size, end,
					    sizeof(text) - (size_t)(end - text));
		result->size += more;
	} while (more && result->size < MIN(size, MOST_PREFIXES) && is_lone_prefix(end));
	if (more)
		tidy(text, result);
	else
		*result = (struct disassembled){ .size = 0 };
}

void disassembler_close(struct disassembler *disassembler)
{
	if (disassembler->context)
		disassembler->dispose(disassembler->context);
	if (disassembler->library)
		dlclose(disassembler->library);
	*disassembler = (struct disassembler){ 0 };
}

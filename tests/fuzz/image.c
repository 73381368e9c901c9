/*
 * An ELF image: its symbols and stubs, and walks through its code by its own architecture's rules.
 * The input is the file, and then a scene: a stack, and samples of a thread that runs on it.
 */
#include "base/file.h"
#include "format/overflow.h"
#include "fuzz.h"
#include "process/process_table.h"
#include "symbol/debug_symbols.h"
#include "symbol/elf_symbols.h"
#include "symbol/plt.h"
#include "unwind/unwinder.h"

/* Both suit 32-bit code too. */
#define CODE UINT64_C(0x40000000)
#define STACK UINT64_C(0x7ffc0000)

enum {
	PID = 1,
	CODE_SIZE = 0x4000,
	STACK_WORDS = 1024,
	WINDOW_WORDS = 640,
	PATTERN_WORDS = 32,
	SAMPLES = 12,
	KERNEL_CHAIN = 16,
};

enum {
	IN_KERNEL = 1,
	HAS_CHAIN = 2,
	ADOPTS_CHAIN = 4,
	HAS_SHORT_WINDOW = 8,
};

/* Its words have 16 bits, and widen() makes addresses of them. */
struct scene {
	uint16_t period; /* the stack repeats so many words of the pattern, up to zeros */
	uint16_t pattern[PATTERN_WORDS];
	struct moment {
		uint16_t flags, depth, pc, frame_pointer, others;
	} moments[SAMPLES];
};

static uint64_t widen(uint16_t word, uint64_t near)
{
	uint64_t low = word % CODE_SIZE;

	switch (word / CODE_SIZE) {
	case 0:
		return low;
	case 1:
		return CODE + low;
	case 2:
		return near + 8 * low;
	default:
		return near - low;
	}
}

static void load_names(struct image *image)
{
	AUTO(symbol_table_release) struct symbol_table functions = { 0 };
	AUTO(symbol_table_release) struct symbol_table stubs = { 0 };

	REQUIRE(elf_symbols_load(image, &functions));
	REQUIRE(debug_symbols_load(&(struct search){ .shortage = image->shortage }, image,
				   &functions));
	REQUIRE(plt_load(image, &functions, &stubs));
	vector_for_each(symbol, &functions.symbols) {
		REQUIRE(symbol_table_find(&functions, symbol->start) == symbol);
		REQUIRE(strlen(symbol_name(&functions, symbol)) < functions.names.size);
	}
	vector_for_each(stub, &stubs.symbols)
		REQUIRE(plt_holds(image, stub->start));
}

/* A walk asks these only about glibc and Go, which it knows by their names. */
static void match_code(const struct architecture *architecture, const struct image *image,
		       uint64_t address)
{
	bool matches = (architecture->is_goroutine_base &&
			architecture->is_goroutine_base(image, address)) ||
		       (architecture->follows_first_call &&
			architecture->follows_first_call(image, address));

	REQUIRE(!matches || image->segments.count);
}

static void fill_registers(const struct architecture *architecture, const struct moment *moment,
			   uint64_t sp, uint64_t *registers)
{
	for (uint64_t mask = architecture->register_mask; mask; mask &= mask - 1) {
		uint8_t number = architecture->dwarf_numbers[__builtin_ctzll(mask)];
		uint16_t word = number == REGISTER_PC			 ? moment->pc
				: number == architecture->frame_register ? moment->frame_pointer
									 : moment->others;

		*registers++ = number == architecture->stack_register ? sp : widen(word, sp);
	}
}

static void take_sample(struct unwinder *unwinder, const struct architecture *architecture,
			const struct process_table *processes, const uint64_t *stack,
			const struct moment *moment)
{
	size_t first = STACK_WORDS - 1 - moment->depth % STACK_WORDS;
	size_t words =
		MIN(STACK_WORDS - first, moment->flags & HAS_SHORT_WINDOW ? 8 : WINDOW_WORDS);
	uint64_t registers[REGISTER_COUNT];
	uint64_t chain[KERNEL_CHAIN] = { PERF_CONTEXT_KERNEL, UINT64_MAX / 2, PERF_CONTEXT_USER,
					 widen(moment->pc, 0) };
	struct perf_event_header header = { .misc = moment->flags & IN_KERNEL };
	struct sample sample = {
		.fields = { .pid = PID,
			    .tid = PID,
			    .time = 1,
			    .chain = chain,
			    .chain_length = moment->flags & HAS_CHAIN ? KERNEL_CHAIN : 0 },
		.record = &header,
		.register_abi = architecture->word_size == 4 ? PERF_SAMPLE_REGS_ABI_32
							     : PERF_SAMPLE_REGS_ABI_64,
		.register_mask = architecture->register_mask,
		.registers = registers,
		.stack = (const unsigned char *)(stack + first),
		.stack_size = (uint32_t)(8 * words),
		.window = 8 * WINDOW_WORDS,
	};

	for (size_t i = 4; i < KERNEL_CHAIN; i++)
		chain[i] = stack[(first + 2 * i + 1) % STACK_WORDS];
	chain[KERNEL_CHAIN - 1] = widen(moment->others, 0);
	fill_registers(architecture, moment, STACK + 8 * first, registers);
	process_table_attribute(processes, &sample);
	(moment->flags & ADOPTS_CHAIN ? unwinder_adopt_chain : unwinder_unwind)(unwinder, &sample);
	REQUIRE(sample.fields.chain_length <= CHAIN_LIMIT);
	REQUIRE(sample.end > STACK_END_NONE && sample.end < STACK_END_COUNT);
}

static void play(const struct scene *scene, const struct architecture *architecture,
		 const struct process_table *processes)
{
	struct unwinder *unwinder = unwinder_new(
		(struct rule_source){ architecture->word_size == 4 ? &architecture_x86_64
								   : architecture,
				      processes->binaries, false },
		true, NULL);
	size_t period = 1 + scene->period % PATTERN_WORDS;
	uint64_t stack[STACK_WORDS] = { 0 };

	for (size_t i = 0; i < STACK_WORDS - PATTERN_WORDS; i++)
		stack[i] = widen(scene->pattern[i % period], STACK + 8 * i);
	for (size_t i = 0; i < SAMPLES; i++)
		take_sample(unwinder, architecture, processes, stack, &scene->moments[i]);
	unwinder_free(unwinder);
}

static void map_and_play(const struct scene *scene, const char *path)
{
	const struct sideband mapping = { .kind = SIDEBAND_MAPPING,
					  .pid = PID,
					  .tid = PID,
					  .name = path,
					  .start = CODE,
					  .size = CODE_SIZE };
	struct binary_store *binaries = binary_store_new(false);
	struct process_table processes = { 0 };

	REQUIRE(process_table_init(&processes, binaries));
	REQUIRE(process_table_apply(&processes, &mapping));
	const struct thread *thread = process_table_thread(&processes, PID, PID, 1);
	struct image *image =
		binary_store_image(binaries, address_space_find(thread->space, CODE, 1)->binary);

	if (image) {
		const struct architecture *architecture =
			image->machine == EM_AARCH64 ? &architecture_arm64
			: image->machine == EM_386   ? &architecture_i386
						     : &architecture_x86_64;

		load_names(image);
		match_code(architecture, image, scene->moments[0].others % CODE_SIZE);
		play(scene, architecture, &processes);
	}
	image_release(&image);
	process_table_release(&processes);
	binary_store_free(binaries);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct scene scene;
	char path[32];

	if (size < sizeof(scene))
		return 0;
	size -= sizeof(scene);
	memcpy(&scene, data + size, sizeof(scene));
	AUTO_CLOSE int fd = file_from_memory(data, size);

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	map_and_play(&scene, path);
	return 0;
}

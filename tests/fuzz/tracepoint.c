/*
 * A tracepoint's format, and samples printed by it. An input is a byte of choices, the format and
 * the kernel's constant strings, each with a NUL behind it, and then the fields of a sample.
 */
#include "fuzz.h"
#include "tracepoint/format.h"

enum {
	IS_BIG_ENDIAN = 1,
	HAS_SHORT_LONGS = 2
};

static pid_t fuzzer;

/*
 * The child that tries a format goes on past a bad access, as it would without ASan. If the format
 * passes all the same, the access is repeated here, and is a finding. A small heap forks quickly.
 */
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
	return "halt_on_error=0:quarantine_size_mb=2";
}

void __asan_set_error_report_callback(void (*callback)(const char *report));

static void on_bad_access(const char *report)
{
	(void)report;
	REQUIRE(getpid() != fuzzer);
}

static const char *find_function(void *context, uint64_t address, uint64_t *offset)
{
	(void)context;
	*offset = address % 16;
	return address % 3 ? "function" : NULL;
}

static struct cursor next_text(struct cursor *input)
{
	const char *text = cursor_string(input);

	return cursor_over(text, strlen(text));
}

/* The copy ends where the fields do, for ASan to see. One byte of it may be changed. */
static void print(const struct tracepoint_format *format, const void *fields, size_t size,
		  size_t at, uint8_t value)
{
	AUTO(buffer_release) struct buffer text = { 0 };
	AUTO_FREE uint8_t *copy = malloc(size);
	struct tracepoint_record record = { .format = format,
					    .bytes = cursor_over(copy, size),
					    .find_function = find_function };

	REQUIRE(copy);
	memcpy(copy, fields, size);
	if (at < size)
		copy[at] = value;
	tracepoint_print(&record, &text);
	REQUIRE(!text.failed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(tracepoint_format_release) struct tracepoint_format format = { 0 };
	struct cursor input = cursor_over(data, size);
	const uint8_t choices = cursor_u8(&input);
	struct tracepoint_description description = { .is_big_endian = choices & IS_BIG_ENDIAN,
						      .long_size =
							      choices & HAS_SHORT_LONGS ? 4 : 8 };

	fuzzer = getpid();
	__asan_set_error_report_callback(on_bad_access);
	description.format = next_text(&input);
	description.format.swapped =
		description.is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	description.strings = next_text(&input);
	size = cursor_left(&input);
	if (!size || !tracepoint_format_parse(&format, &description))
		return 0;
	/* Parsing starts a process, so each format is made to print several samples. */
	print(&format, input.at, size, SIZE_MAX, 0);
	for (size_t at = 1; at < MIN(size, 32); at++) {
		print(&format, input.at, at, SIZE_MAX, 0);
		print(&format, input.at, size, at, input.at[at] ? 0 : 0xFF);
	}
	return 0;
}

/* Every row of large, real binaries against libdw; and rows found in their code against those. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>

#include "unit.h"
#include "unwind/rule.h"
#include "unwind/tables.h"
#include "unwind/x86_64_decode.h"

struct subject {
	struct rule_source source;
	struct mapping mapping; /* of the whole file, at address 0 */
	struct image *image;
	const struct image_part *text;
};

/* The state begins as the option that makes the compiler print the file's path. */
static int open_subject(void **state)
{
	struct subject *subject = calloc(1, sizeof(*subject));
	char command[64], path[4096];

	snprintf(command, sizeof(command), "g++ %s", (const char *)*state);
	FILE *answer = popen(command, "r"); /* NOLINT(cert-env33-c): the command is a constant */

	assert_non_null(fgets(path, sizeof(path), answer));
	assert_int_equal(pclose(answer), 0);
	path[strcspn(path, "\n")] = 0;
	subject->source =
		(struct rule_source){ architecture_native(), binary_store_new(false), false };
	subject->mapping.binary =
		binary_store_find(subject->source.binaries, &(struct mapped_file){ .path = path });
	subject->image = binary_store_image(subject->source.binaries, subject->mapping.binary);
	assert_non_null(subject->image);
	subject->text = image_section(subject->image, ".text");
	*state = subject;
	return 0;
}

static int close_subject(void **state)
{
	struct subject *subject = *state;

	image_release(&subject->image);
	binary_store_free(subject->source.binaries);
	free(subject);
	return 0;
}

/* libdw gives every column as an expression. We compare only the kind of a real expression. */
static struct column reference_column(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, number, room, &operations, &count), 0);
	if (!count)
		return (struct column){ operations ? RECOVER_UNDEFINED : RECOVER_SAME, 0 };
	bool is_value = operations[count - 1].atom == DW_OP_stack_value;

	if (operations != room)
		return (struct column){ is_value ? RECOVER_IS_EXPRESSION : RECOVER_AT_EXPRESSION,
					0 };
	if (operations[0].atom == DW_OP_regx)
		return (struct column){ RECOVER_IN_REGISTER, (int32_t)operations[0].number };
	return (struct column){ is_value ? RECOVER_IS_OFFSET : RECOVER_AT_OFFSET,
				count - is_value > 1 ? (int32_t)operations[1].number : 0 };
}

static bool column_agrees(const struct row *row, Dwarf_Frame *frame, uint32_t number,
			  uint32_t stack_register)
{
	struct column ours = row->columns[number], theirs = reference_column(frame, (int)number);

	/* Where the tables say nothing, libdw fills in what the ABI says. */
	if (ours.how == RECOVER_SAME && number != row->return_column)
		return theirs.how <= RECOVER_UNDEFINED ||
		       (number == stack_register && theirs.how == RECOVER_IS_OFFSET &&
			!theirs.value);
	return ours.how == theirs.how &&
	       (ours.how < RECOVER_AT_OFFSET || ours.how >= RECOVER_AT_EXPRESSION ||
		ours.value == theirs.value);
}

static bool row_agrees(const struct architecture *architecture, const struct row *row,
		       Dwarf_Frame *frame)
{
	Dwarf_Op *operations;
	size_t count;
	bool is_signal_frame;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != (int)row->return_column ||
	    is_signal_frame != row->is_signal_frame ||
	    dwarf_frame_cfa(frame, &operations, &count) ||
	    row->frame_is_expression != (count != 1 || operations->atom != DW_OP_bregx))
		return false;
	for (uint32_t number = 0; number <= architecture->return_column; number++)
		if (!column_agrees(row, frame, number, architecture->stack_register))
			return false;
	return row->frame_is_expression || (row->frame_register == operations->number &&
					    row->frame_value == (int64_t)operations->number2);
}

static bool slot_agrees(uint16_t slot, struct column column)
{
	return slot ? column.how == RECOVER_AT_OFFSET && column.value == -8 * slot
		    : column.how == RECOVER_SAME;
}

static bool rule_agrees(const struct architecture *architecture, struct rule rule,
			const struct row *row)
{
	if (rule.kind == RULE_ENTRY)
		return row->columns[row->return_column].how == RECOVER_UNDEFINED;
	return rule.kind == RULE_ROW ||
	       (rule.kind <= RULE_FROM_FRAME_POINTER && !row->frame_is_expression &&
		row->frame_register == (rule.kind == RULE_FROM_STACK_POINTER
						? architecture->stack_register
						: architecture->frame_register) &&
		row->frame_value == (int64_t)rule.frame_offset * 8 &&
		slot_agrees(rule.return_slot, row->columns[row->return_column]) &&
		slot_agrees(rule.frame_pointer_slot, row->columns[architecture->frame_register]));
}

/* Returns whether the rule is one of the quick ones. */
static bool check_address(struct subject *subject, uint64_t address, Dwarf_Frame *frame)
{
	const struct architecture *architecture = subject->source.architecture;
	AUTO(image_release) struct image *image = NULL;
	struct row row;
	struct rule rule = rule_find(&subject->source, &subject->mapping,
				     address - subject->text->address + subject->text->offset, true,
				     &row, &image);

	if (rule.kind > RULE_ROW || !row_agrees(architecture, &row, frame) ||
	    !rule_agrees(architecture, rule, &row))
		fail_msg("%s differs from libdw at %#lx", subject->image->path, address);
	return rule.kind != RULE_ROW;
}

static void rows_are_those_of_libdw(void **state)
{
	struct subject *subject = *state;
	AUTO(image_close_elf) Elf *elf = image_open_elf(subject->image);
	Dwarf_CFI *reference = dwarf_getcfi_elf(elf);
	size_t rows = 0, quick = 0;

	for (uint64_t address = subject->text->address, end;
	     address < subject->text->address + subject->text->size; address = end) {
		AUTO_FREE Dwarf_Frame *frame = NULL;

		end = address + 1;
		if (dwarf_cfi_addrframe(reference, address, &frame))
			continue;
		dwarf_frame_info(frame, NULL, &end, NULL);
		quick += check_address(subject, address, frame);
		check_address(subject, end - 1, frame);
		rows++;
	}
	dwarf_cfi_end(reference);
	assert_true(rows > 10000);
	assert_true(quick > rows * 99 / 100);
}

struct tally {
	size_t tried, inferred, wrong;
};

static void try_inferring(struct subject *subject, uint64_t address, bool is_exact,
			  struct tally *tally)
{
	struct row known, inferred;

	if (!tables_find_row(subject->image, address, &known) || known.frame_is_expression ||
	    known.columns[known.return_column].how != RECOVER_AT_OFFSET)
		return;
	tally->tried++;
	if (!architecture_x86_64.infer_row(subject->image, address, is_exact, &inferred) ||
	    inferred.return_column != known.return_column)
		return;
	tally->inferred++;
	/* With a frame pointer there are two right answers, which only a walk can compare. */
	if (known.frame_register == inferred.frame_register &&
	    known.frame_value != inferred.frame_value) {
		tally->wrong++;
		print_message("at %#lx (%d) the frame has %ld bytes, not %ld\n", address, is_exact,
			      known.frame_value, inferred.frame_value);
	}
}

static bool is_padding(const struct instruction *instruction)
{
	return instruction->opcode == 0x90 || instruction->opcode == 0x11f;
}

static void try_function(struct subject *subject, uint64_t start, uint64_t size, uint64_t *seed,
			 struct tally *tally)
{
	AUTO_FREE unsigned char *bytes = malloc(size);
	struct cursor code = cursor_over(bytes, code_read_some(subject->image, start, bytes, size));
	struct instruction instruction;

	for (uint64_t address = start, next; x86_64_decode(&code, &instruction); address = next) {
		next = start + (uint64_t)(code.at - bytes);
		if (random_next(seed) % (subject->text->size / 40000) || is_padding(&instruction))
			continue;
		try_inferring(subject, address, true, tally);
		if (instruction.opcode == 0xe8)
			try_inferring(subject, next - 1, false, tally);
	}
}

static void rows_found_in_code_are_those_of_the_tables(void **state)
{
	struct subject *subject = *state;
	struct tally tally = { 0 };
	uint64_t seed = 1, start, size;

	if (subject->image->machine != EM_X86_64) {
		print_message("only x86-64 code is scanned\n");
		skip();
	}
	for (uint64_t address = subject->text->address;
	     address < subject->text->address + subject->text->size; address++) {
		if (tables_find_function(subject->image, address, &start, &size)) {
			try_function(subject, start, size, &seed, &tally);
			address = start + size - 1;
		}
	}
	print_message("%zu of %zu inferred, %zu wrong\n", tally.inferred, tally.tried, tally.wrong);
	assert_true(tally.inferred > tally.tried * 3 / 4);
	assert_true(tally.wrong <= tally.inferred / 1000);
}

#define TEST_ON(test, option)                                                                      \
	{                                                                                          \
#test " " option, test, open_subject, close_subject, (char[])                      \
		{                                                                                  \
			option                                                                     \
		}                                                                                  \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ON(rows_are_those_of_libdw, "-print-file-name=libc.so.6"),
		TEST_ON(rows_are_those_of_libdw, "-print-file-name=libstdc++.so.6"),
		TEST_ON(rows_are_those_of_libdw, "-print-prog-name=cc1plus"),
		TEST_ON(rows_found_in_code_are_those_of_the_tables, "-print-file-name=libc.so.6"),
		TEST_ON(rows_found_in_code_are_those_of_the_tables,
			"-print-file-name=libstdc++.so.6"),
		TEST_ON(rows_found_in_code_are_those_of_the_tables, "-print-prog-name=cc1plus"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every row of large, real binaries against libdw. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "real_binary.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ON(rows_are_those_of_libdw, "g++ -print-file-name=libc.so.6"),
		TEST_ON(rows_are_those_of_libdw, "g++ -print-file-name=libstdc++.so.6"),
		TEST_ON(rows_are_those_of_libdw, "g++ -print-prog-name=cc1plus"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

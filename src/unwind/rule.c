#include "unwind/rule.h"

#include "unwind/shapes.h"
#include "unwind/tables.h"

static bool to_words(int64_t bytes, uint16_t *words)
{
	*words = (uint16_t)(bytes / 8);
	return bytes == (int64_t)*words * 8;
}

static bool to_slot(struct column column, uint16_t *slot)
{
	*slot = 0;
	return column.how == RECOVER_SAME ||
	       (column.how == RECOVER_AT_OFFSET && to_words(-(int64_t)column.value, slot) && *slot);
}

struct rule rule_of_row(const struct architecture *architecture, const struct row *row)
{
	const struct column *columns = row->columns;
	struct rule rule = { .kind = row->frame_register == architecture->stack_register
					     ? RULE_FROM_STACK_POINTER
					     : RULE_FROM_FRAME_POINTER };

	if (row->return_column < REGISTER_COUNT &&
	    columns[row->return_column].how == RECOVER_UNDEFINED)
		return (struct rule){ .kind = RULE_ENTRY };
	if (row->frame_is_expression || row->is_signal_frame || architecture->word_size != 8 ||
	    row->return_column != architecture->return_column ||
	    (rule.kind == RULE_FROM_FRAME_POINTER &&
	     row->frame_register != architecture->frame_register) ||
	    columns[architecture->stack_register].how != RECOVER_SAME ||
	    !to_words(row->frame_value, &rule.frame_offset) ||
	    !to_slot(columns[row->return_column], &rule.return_slot) ||
	    !to_slot(columns[architecture->frame_register], &rule.frame_pointer_slot) ||
	    (!rule.return_slot && !architecture->has_link_register))
		return (struct rule){ .kind = RULE_ROW };
	return rule;
}

/* An entry point may have no tables. It is a few instructions long. */
static bool is_bare_entry(struct image *image, uint64_t address)
{
	uint64_t start, size;

	return image->entry && address - image->entry < 64 &&
	       !tables_find_function(image, image->entry, &start, &size);
}

/* The maker of a stack may have its first function return to the start of another. */
static bool is_planted(struct code code, struct image *image, uint64_t return_address)
{
	uint64_t start, size;
	struct row row;

	return !image->is_go && tables_find_function(image, return_address, &start, &size) &&
	       start == return_address && !code_follows_call(code, return_address) &&
	       !(tables_find_row(image, start, &row) && row.is_signal_frame);
}

static struct rule infer_rule(struct code code, struct image *image, uint64_t address,
			      bool is_exact, struct row *row)
{
	struct inference *inference = tables_lock_inference(image);
	const bool found = inference && epilogues_find_row(&inference->epilogues, code,
							   image->shortage, address, is_exact, row);

	tables_unlock(image);
	return found ? rule_of_row(code.architecture, row)
		     : (struct rule){ .kind = RULE_NO_TABLES };
}

static struct rule rule_of_go_frame(const struct architecture *architecture,
				    const struct go_frame *frame, struct row *row)
{
	if (frame->role == GO_BASE)
		return (struct rule){ .kind = RULE_ENTRY };
	architecture->row_of_go_frame(frame, row);
	struct rule rule = rule_of_row(architecture, row);

	if (rule.kind == RULE_FROM_FRAME_POINTER)
		rule.kind = frame->role == GO_CALL_OF_C ? RULE_SWITCH_BY_DEPTH : RULE_SWITCH;
	return rule;
}

static struct rule find_in_image(const struct architecture *architecture, struct image *image,
				 uint64_t address, bool is_exact, struct row *row)
{
	const struct code code = { architecture, image, 0 };
	struct go_frame go;

	/* Go's tables take its return from a signal handler for an ordinary function. */
	if (image->is_go && is_exact && architecture->recognise(image, address, true, row) &&
	    row->is_signal_frame)
		return rule_of_row(architecture, row);
	if (architecture->row_of_go_frame &&
	    go_frame_find(architecture, image, address, is_exact, &go))
		return rule_of_go_frame(architecture, &go, row);
	const bool has_row = tables_find_row(image, address, row);

	if (has_row && (is_exact || !row->is_at_end || row->is_signal_frame))
		return rule_of_row(architecture, row);
	struct row known;

	if (architecture->recognise(image, address, is_exact, &known) &&
	    (!has_row || known.is_signal_frame)) {
		*row = known;
		return rule_of_row(architecture, row);
	}
	if (!is_exact && is_planted(code, image, address + 1))
		return (struct rule){ .kind = RULE_PLANTED };
	if (has_row)
		return rule_of_row(architecture, row);
	if (!is_exact && image->is_go && architecture->is_goroutine_base &&
	    architecture->is_goroutine_base(image, address + 1))
		return (struct rule){ .kind = RULE_ENTRY };
	const struct rule rule = infer_rule(code, image, address, is_exact, row);

	return rule.kind == RULE_NO_TABLES && is_bare_entry(image, address)
		       ? (struct rule){ .kind = RULE_ENTRY }
		       : rule;
}

struct image *rule_image_of(const struct rule_source *source, const struct mapping *mapping,
			    uint64_t *address)
{
	AUTO(image_release)
	struct image *image = mapping && binary_has_file(mapping->binary)
				      ? binary_store_image(source->binaries, mapping->binary)
				      : NULL;

	return image && image->machine == source->architecture->machine && !image->swapped &&
			       image_address_of(image, mapping_place(mapping, *address), address)
		       ? take(image)
		       : NULL;
}

struct rule rule_find(const struct rule_source *source, const struct mapping *mapping,
		      uint64_t address, bool is_exact, struct row *row, struct image **image)
{
	row->cost = 0;
	if ((*image = rule_image_of(source, mapping, &address)))
		return find_in_image(source->architecture, *image, address, is_exact, row);
	if (!mapping)
		return (struct rule){ .kind = RULE_NO_MAPPING };
	const struct binary *binary = mapping->binary;

	/* A JIT's file, and a .NET assembly, are followed in memory as generated code is. */
	return (struct rule){ .kind = !binary_has_file(binary) || binary->pid ||
						      binary->absence == ABSENCE_NOT_ELF
					      ? RULE_NO_TABLES
					      : RULE_NO_BINARY };
}

struct rule rule_infer(const struct rule_source *source, const struct mapping *mapping,
		       uint64_t address, bool is_exact, struct row *row, struct image **image)
{
	row->cost = 0;
	if (!(*image = rule_image_of(source, mapping, &address)))
		return (struct rule){ .kind = RULE_NO_BINARY };
	return infer_rule((struct code){ source->architecture, *image, 0 }, *image, address,
			  is_exact, row);
}

struct rule rule_assume_return(const struct rule_source *source, const struct mapping *mapping,
			       uint64_t address, bool is_exact, struct row *row,
			       struct image **image)
{
	row->cost = 0;
	if (!is_exact || !(*image = rule_image_of(source, mapping, &address)))
		return (struct rule){ .kind = RULE_NO_BINARY };
	struct inference *inference = tables_lock_inference(*image);
	const bool found = inference &&
			   epilogues_assume_return(&inference->epilogues,
						   (struct code){ source->architecture, *image, 0 },
						   (*image)->shortage, address, row);

	tables_unlock(*image);
	return (struct rule){ .kind = found ? RULE_ROW : RULE_NO_TABLES };
}

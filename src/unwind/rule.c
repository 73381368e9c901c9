#include "unwind/rule.h"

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

static struct rule rule_of_row(const struct architecture *architecture, const struct row *row)
{
	const struct column *columns = row->columns;
	struct rule rule = { .kind = row->frame_register == architecture->stack_register
					     ? RULE_FROM_STACK_POINTER
					     : RULE_FROM_FRAME_POINTER };

	if (row->return_column < REGISTER_COUNT &&
	    columns[row->return_column].how == RECOVER_UNDEFINED)
		return (struct rule){ .kind = RULE_ENTRY };
	if (row->frame_is_expression || row->is_signal_frame ||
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

/* The dynamic loader's entry point has no tables. It is a few instructions long. */
static bool is_bare_entry(struct image *image, uint64_t address)
{
	uint64_t start, size;

	return image->entry && address - image->entry < 64 &&
	       !tables_find_function(image, image->entry, &start, &size);
}

static struct rule infer_rule(const struct architecture *architecture, struct image *image,
			      uint64_t address, bool is_exact, struct row *row)
{
	if (is_bare_entry(image, address) || (!is_exact && architecture->is_context_base &&
					      architecture->is_context_base(image, address + 1)))
		return (struct rule){ .kind = RULE_ENTRY };
	if (architecture->infer_row(image, address, is_exact, row))
		return rule_of_row(architecture, row);
	return (struct rule){ .kind = RULE_NO_TABLES };
}

static struct rule find_in_image(const struct architecture *architecture, struct image *image,
				 uint64_t address, bool is_exact, struct row *row)
{
	struct go_frame go;

	if (image->is_go && go_frame_find(image, address, &go)) {
		if (go.is_base)
			return (struct rule){ .kind = RULE_ENTRY };
		architecture->row_of_go_frame(&go, row);
		return rule_of_row(architecture, row);
	}
	if (!is_exact && image->is_go && architecture->is_goroutine_base(image, address + 1))
		return (struct rule){ .kind = RULE_ENTRY };
	if (tables_find_row(image, address, row))
		return rule_of_row(architecture, row);
	uint32_t cost = row->cost + INFERENCE_COST;
	struct rule rule = infer_rule(architecture, image, address, is_exact, row);

	row->cost = cost;
	return rule;
}

struct rule rule_find(const struct rule_source *source, const struct mapping *mapping,
		      uint64_t address, bool is_exact, struct row *row, struct image **image)
{
	*image = NULL;
	row->cost = 0;
	if (!mapping)
		return (struct rule){ .kind = RULE_NO_MAPPING };
	if (!binary_has_file(mapping->binary))
		return (struct rule){ .kind = RULE_NO_TABLES };
	*image = binary_store_image(source->binaries, mapping->binary);
	if (!*image || (*image)->machine != source->architecture->machine || (*image)->swapped ||
	    !image_address_of(*image, mapping_place(mapping, address), &address))
		return (struct rule){
			.kind = mapping->binary->pid ? RULE_NO_TABLES /* a JIT's */ : RULE_NO_BINARY
		};
	return find_in_image(source->architecture, *image, address, is_exact, row);
}

struct rule rule_follow(const struct rule_source *source, const struct mapping *mapping,
			int32_t tid, uint64_t address, bool is_exact)
{
	const struct architecture *architecture = source->architecture;
	AUTO(image_release)
	struct image *image = binary_store_image(source->binaries, mapping->binary);
	const struct code code = { image, tid };
	struct row row;

	if (image ? !image_address_of(image, mapping_place(mapping, address), &address) : !tid)
		return (struct rule){ .kind = RULE_NO_BINARY };
	if (!image && architecture->follow_code(code, address, is_exact, &row))
		return rule_of_row(architecture, &row);
	if (!is_exact && architecture->uses_frame_record &&
	    architecture->uses_frame_record(code, address + 1))
		return (struct rule){ RULE_FROM_FRAME_POINTER, .frame_offset = 2, .return_slot = 1,
				      .frame_pointer_slot = 2 };
	return (struct rule){ .kind = RULE_NO_TABLES };
}

enum call_site rule_call_site(const struct rule_source *source, const struct mapping *mapping,
			      int32_t tid, uint64_t return_address)
{
	const struct architecture *architecture = source->architecture;
	AUTO(image_release)
	struct image *image = binary_store_image(source->binaries, mapping->binary);
	uint64_t address, callee, start, size;

	if (!image || image->machine != architecture->machine ||
	    !image_address_of(image, mapping_place(mapping, return_address), &address))
		return architecture->follows_call((struct code){ .tid = tid }, return_address)
			       ? CALL_SITE_OTHER
			       : CALL_SITE_PUSHED;
	if (!architecture->follows_call((struct code){ .image = image }, address))
		return CALL_SITE_NONE;
	return architecture->find_callee(image, address, &callee) &&
			       tables_find_function(image, callee, &start, &size) &&
			       start == callee && !code_linkage_table(image, callee)
		       ? CALL_SITE_OF_TABLED
		       : CALL_SITE_OTHER;
}

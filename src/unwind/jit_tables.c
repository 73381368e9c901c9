#include "unwind/jit_tables.h"

#include "unwind/cfi.h"

enum {
	BLOCK_BITS = 10,
	FUNCTION_SIZE_LIMIT = 1 << 20,
	LINK_LIMIT = 1 << 22,
	HOLDER_LIMIT = 4096,
	TABLE_SIZE_LIMIT = 64 * 1024,
	/* The sizes of the tables, of their index, and of what is mapped. */
	TABLE_HEADER_SIZE = 24
};

static bool add_function(struct jit_tables *tables, struct jit_table function)
{
	if (!vector_push(&tables->functions, function))
		return false;
	for (uint64_t block = function.start >> BLOCK_BITS;
	     block <= (function.start + function.size) >> BLOCK_BITS; block++)
		if (!vector_push(&tables->links,
				 (struct jit_link){
					 (uint32_t)tables->functions.count,
					 (uint32_t)map_number(&tables->newest_links, block) }) ||
		    !map_set_number(&tables->newest_links, block, tables->links.count))
			return false;
	return true;
}

/* A function without a table matters only if it may have replaced one with. */
static bool visit(void *context, const struct jitdump_record *record)
{
	struct jit_tables *tables = context;
	struct jit_table function = tables->next;
	struct cursor body = record->body;

	if (record->type == JITDUMP_UNWINDING_INFO) {
		const uint64_t whole = cursor_u64(&body), size = whole - cursor_u64(&body);

		tables->next.offset =
			record->offset + JITDUMP_RECORD_HEADER_SIZE + TABLE_HEADER_SIZE;
		tables->next.table_size =
			size <= MIN(record->size, TABLE_SIZE_LIMIT) ? (uint32_t)size : 0;
	}
	if (record->type != JITDUMP_LOAD)
		return true;
	tables->next.table_size = 0;
	cursor_bytes(&body, 16); /* the pid, the tid, and an address that the next field repeats */
	function.start = cursor_u64(&body);
	function.size = cursor_u64(&body);
	function.since = tables->file.has_other_clock ? 0 : record->time;
	return (!function.table_size && !tables->functions.count) ||
	       function.size > FUNCTION_SIZE_LIMIT || tables->links.count > LINK_LIMIT ||
	       add_function(tables, function);
}

static const struct jit_table *find_function(const struct jit_tables *tables, uint64_t address,
					     uint64_t time)
{
	size_t link = map_number(&tables->newest_links, address >> BLOCK_BITS);

	for (int left = HOLDER_LIMIT; link && left--;
	     link = tables->links.items[link - 1].earlier) {
		const struct jit_table *function =
			&tables->functions.items[tables->links.items[link - 1].function - 1];

		if (address - function->start < function->size && function->since <= time)
			return function;
	}
	return NULL;
}

/* JITs disagree on where a table takes its function to lie, so its first entry is that function. */
static struct rule read_rule(const struct architecture *architecture, struct shortage *shortage,
			     int fd, const struct jit_table *function, uint64_t address)
{
	AUTO(cfi_section_release) struct cfi_section section;
	struct cfi_common common = { 0 };
	struct cfi_function entry;
	enum cfi_entry kind = CFI_END;
	size_t offset = 0;

	if (shortage_check(shortage, cfi_section_open(&section, fd, function->offset,
						      function->table_size, 0)))
		while ((kind = cfi_read_entry(&section, &offset, &common, &entry)) == CFI_OTHER)
			;
	struct row row = common.first_row;

	return kind == CFI_FUNCTION && address - function->start < entry.size &&
			       cfi_run(&section, &common, entry.program, function->start, address,
				       &row)
		       ? rule_of_row(architecture, &row)
		       : (struct rule){ .kind = RULE_NO_TABLES };
}

struct rule jit_tables_find_rule(struct jit_tables *tables, const struct architecture *architecture,
				 struct shortage *shortage, int fd, uint64_t address, uint64_t time)
{
	const struct jit_table *function;

	if (!shortage_check(shortage, jitdump_file_walk(&tables->file, fd, visit, tables)) ||
	    tables->file.swapped || !(function = find_function(tables, address, time)) ||
	    !function->table_size)
		return (struct rule){ .kind = RULE_NO_TABLES };
	return read_rule(architecture, shortage, fd, function, address);
}

void jit_tables_release(struct jit_tables *tables)
{
	vector_release(&tables->functions);
	vector_release(&tables->links);
	map_release(&tables->newest_links);
	*tables = (struct jit_tables){ 0 };
}

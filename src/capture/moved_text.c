#include "capture/moved_text.h"

#include "binary/edition.h"

/* Copying the largest text takes less than this. */
#define VACANCY_LIFE (10 * SECOND)

enum {
	VACANCY_LIMIT = 256,
	LOOK_LIMIT = 64
};

void moved_text_release(struct moved_text *moved)
{
	vector_release(&moved->vacancies);
	vector_release(&moved->copies);
}

static uint64_t end_of(const struct sideband *mapping)
{
	return mapping->start + mapping->size;
}

/* Whether the table has, where the mapping lies, the code of an ELF file; or else any other. */
static bool covers(const struct process_table *table, const struct sideband *mapping, bool of_file)
{
	const struct thread *thread =
		process_table_thread(table, mapping->pid, mapping->tid, UINT64_MAX);

	for (const struct mapping *old =
		     thread ? mapping_tree_next(&thread->space->current, mapping->start) : NULL;
	     old && old->start < end_of(mapping);
	     old = mapping_tree_next(&thread->space->current, old->end))
		if ((old->binary->edition != EDITION_UNKNOWN) == of_file)
			return true;
	return false;
}

static struct vacancy *vacancy_at(const struct moved_text *moved, const struct sideband *mapping)
{
	vector_for_each(vacancy, &moved->vacancies)
		if (vacancy->mapping.pid == mapping->pid && vacancy->looks_left > 0 &&
		    vacancy->mapping.start < end_of(mapping) &&
		    mapping->start < end_of(&vacancy->mapping))
			return vacancy;
	return NULL;
}

static struct sideband part_of(struct sideband mapping, uint64_t start, uint64_t end)
{
	mapping.offset += start - mapping.start;
	mapping.start = start;
	mapping.size = end - start;
	return mapping;
}

static struct sideband mapping_of(const struct code_copy *copy, const struct sideband *like)
{
	return (struct sideband){ .kind = SIDEBAND_MAPPING,
				  .time = like->time,
				  .pid = like->pid,
				  .tid = like->tid,
				  .name = copy->binary->path,
				  .start = copy->start,
				  .size = copy->end - copy->start,
				  .offset = copy->offset,
				  .build_id = copy->binary->build_id,
				  .inode = copy->binary->inode,
				  .edition = copy->binary->edition };
}

/* Tells of the copies within a mapping, and of what lies between them if it has a name. */
static bool tell_parts(const code_copies *copies, const struct sideband *mapping, sideband_fn *tell,
		       void *context)
{
	uint64_t at = mapping->start;
	struct sideband part;

	vector_for_each(copy, copies) {
		const uint64_t start = MAX(copy->start, at), end = MIN(copy->end, end_of(mapping));

		if (start >= end)
			continue;
		part = part_of(*mapping, at, start);
		if (part.size && part.name && !tell(context, &part))
			return false;
		part = part_of(mapping_of(copy, mapping), start, end);
		if (!tell(context, &part))
			return false;
		at = end;
	}
	part = part_of(*mapping, at, end_of(mapping));
	return !part.size || !part.name || tell(context, &part);
}

static bool look(struct moved_text *moved, const struct process_table *table,
		 const struct sideband *mapping)
{
	moved->surveyed = 0;
	return copied_code_find(table->binaries, mapping->pid, mapping->start, end_of(mapping),
				&moved->copies);
}

/* Text can have moved only where a file's code has been, so a JIT's mappings cost no look. */
static bool pass_new_mapping(struct moved_text *moved, const struct process_table *table,
			     const struct sideband *mapping, sideband_fn *tell, void *context)
{
	struct vacancy *known = vacancy_at(moved, mapping);
	const bool displaces = covers(table, mapping, true);
	struct vacancy vacancy = { *mapping, mapping->time, LOOK_LIMIT };

	if (!known && !displaces)
		return tell(context, mapping);
	if (known)
		known->looks_left--;
	vacancy.mapping.name = NULL;
	return look(moved, table, mapping) && tell_parts(&moved->copies, mapping, tell, context) &&
	       (!displaces || !covers(table, mapping, false) ||
		moved->vacancies.count == VACANCY_LIMIT || vector_push(&moved->vacancies, vacancy));
}

bool moved_text_pass(struct moved_text *moved, const struct process_table *table,
		     const struct sideband *sideband, sideband_fn *tell, void *context)
{
	/* A description starts with its threads. */
	if (sideband->kind != SIDEBAND_MAPPING)
		moved->surveyed = 0;
	if (sideband->kind != SIDEBAND_MAPPING || sideband->in_kernel || sideband->is_data ||
	    !may_hold_copied_code(sideband->name))
		return tell(context, sideband);
	/* Only the kernel's records have a date. */
	if (sideband->date)
		return pass_new_mapping(moved, table, sideband, tell, context);
	if (moved->surveyed != sideband->pid &&
	    !copied_code_find(table->binaries, sideband->pid, 0, UINT64_MAX, &moved->copies))
		return false;
	moved->surveyed = sideband->pid;
	return tell_parts(&moved->copies, sideband, tell, context);
}

bool moved_text_look_again(struct moved_text *moved, const struct process_table *table,
			   uint64_t time, sideband_fn *tell, void *context)
{
	moved->surveyed = 0;
	for (size_t i = moved->vacancies.count; i-- > 0;) {
		struct vacancy *vacancy = &moved->vacancies.items[i];
		struct sideband mapping = vacancy->mapping;
		const uint64_t age = time - MIN(time, mapping.time);

		if (age > VACANCY_LIFE || vacancy->looks_left <= 0 ||
		    !covers(table, &mapping, false)) {
			*vacancy = moved->vacancies.items[--moved->vacancies.count];
		} else if (time >= vacancy->next_look) {
			vacancy->next_look = time + age / 2;
			vacancy->looks_left--;
			mapping.time = time;
			if (!look(moved, table, &mapping) ||
			    !tell_parts(&moved->copies, &mapping, tell, context))
				return false;
		}
	}
	return true;
}

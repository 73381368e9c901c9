#include "format/sideband.h"

#include <sys/mman.h>

#include "base/cursor.h"

enum {
	NAME_LIMIT = 4096
};

static void decode_file_identity(struct cursor *body, uint16_t misc, struct sideband *sideband)
{
	struct cursor identity = cursor_slice(body, 24);

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size_t size = cursor_u8(&identity);

		for (int shift = 0; shift < 24; shift += 8)
			sideband->edition |= (uint32_t)cursor_u8(&identity) << shift;
		if (!identity.failed)
			sideband->build_id = build_id_from_bytes(identity.at, size);
	} else {
		sideband->device_major = cursor_u32(&identity);
		sideband->device_minor = cursor_u32(&identity);
		sideband->inode = cursor_u64(&identity);
		sideband->generation = cursor_u64(&identity);
		sideband->edition = (uint32_t)sideband->generation;
	}
	sideband->protection = cursor_u32(body);
	sideband->flags = cursor_u32(body);
}

static bool decode_mapping(struct cursor *body, const struct perf_event_header *record,
			   struct sideband *sideband)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	sideband->kind = SIDEBAND_MAPPING;
	sideband->pid = (int32_t)cursor_u32(body);
	sideband->tid = (int32_t)cursor_u32(body);
	sideband->start = cursor_u64(body);
	sideband->size = cursor_u64(body);
	sideband->offset = cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2)
		decode_file_identity(body, record->misc, sideband);
	sideband->name = cursor_string(body);
	sideband->in_kernel = mode == PERF_RECORD_MISC_KERNEL || sideband->pid == -1;
	sideband->is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA;
	return mode != PERF_RECORD_MISC_GUEST_KERNEL;
}

static bool decode_function(struct cursor *body, struct sideband *sideband)
{
	sideband->kind = SIDEBAND_MAPPING;
	sideband->pid = -1;
	sideband->in_kernel = sideband->is_function = true;
	sideband->start = cursor_u64(body);
	sideband->size = cursor_u32(body);
	cursor_u16(body); /* its type */
	sideband->is_withdrawn = cursor_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	sideband->name = cursor_string(body);
	return !body->failed && sideband->start;
}

bool sideband_decode(const struct perf_event_header *record, uint64_t time,
		     struct sideband *sideband)
{
	struct cursor body = cursor_over(record + 1, record->size - sizeof(*record));

	*sideband = (struct sideband){ .time = time, .name = "" };
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return decode_mapping(&body, record, sideband) && !body.failed;
	case PERF_RECORD_KSYMBOL:
		return decode_function(&body, sideband);
	case PERF_RECORD_COMM:
		sideband->kind = SIDEBAND_COMM;
		sideband->pid = (int32_t)cursor_u32(&body);
		sideband->tid = (int32_t)cursor_u32(&body);
		sideband->name = cursor_string(&body);
		sideband->starts_afresh = record->misc & PERF_RECORD_MISC_COMM_EXEC;
		return !body.failed;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		sideband->kind = record->type == PERF_RECORD_FORK ? SIDEBAND_FORK : SIDEBAND_EXIT;
		sideband->pid = (int32_t)cursor_u32(&body);
		sideband->parent_pid = (int32_t)cursor_u32(&body);
		sideband->tid = (int32_t)cursor_u32(&body);
		sideband->parent_tid = (int32_t)cursor_u32(&body);
		sideband->starts_afresh = record->misc & PERF_RECORD_MISC_FORK_EXEC;
		return !body.failed;
	default:
		return false;
	}
}

static void add_name(struct buffer *buffer, const char *name)
{
	buffer_add(buffer, name, strnlen(name, NAME_LIMIT));
	buffer_add_zeros(buffer, 1);
}

static void encode_file_identity(const struct sideband *sideband, struct buffer *buffer)
{
	if (sideband->build_id.size) {
		buffer_add_u32(buffer, htole32(sideband->build_id.size | sideband->edition << 8));
		buffer_add(buffer, sideband->build_id.bytes, BUILD_ID_MAX);
	} else {
		buffer_add_u32(buffer, sideband->device_major);
		buffer_add_u32(buffer, sideband->device_minor);
		buffer_add_u64(buffer, sideband->inode);
		buffer_add_u64(buffer, sideband->edition); /* in place of the inode's generation */
	}
	buffer_add_u32(buffer, PROT_READ | (sideband->is_data ? PROT_WRITE : PROT_EXEC));
	buffer_add_u32(buffer, MAP_PRIVATE);
}

static size_t encode_function(const struct sideband *sideband, struct buffer *buffer)
{
	size_t start = record_begin(buffer, PERF_RECORD_KSYMBOL, 0);
	uint16_t type_and_flags[] = {
		starts_with(sideband->name, "bpf_") ? PERF_RECORD_KSYMBOL_TYPE_BPF
						    : PERF_RECORD_KSYMBOL_TYPE_OOL,
		sideband->is_withdrawn ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0,
	};

	buffer_add_u64(buffer, sideband->start);
	buffer_add_u32(buffer, (uint32_t)sideband->size);
	buffer_add(buffer, type_and_flags, sizeof(type_and_flags));
	add_name(buffer, sideband->name);
	return start;
}

static size_t encode_mapping(const struct sideband *sideband, struct buffer *buffer)
{
	if (sideband->is_function)
		return encode_function(sideband, buffer);
	uint16_t misc = sideband->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	if (sideband->build_id.size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (sideband->is_data)
		misc |= PERF_RECORD_MISC_MMAP_DATA;
	size_t start = record_begin(buffer, PERF_RECORD_MMAP2, misc);

	buffer_add_u32(buffer, (uint32_t)sideband->pid);
	buffer_add_u32(buffer, (uint32_t)sideband->tid);
	buffer_add_u64(buffer, sideband->start);
	buffer_add_u64(buffer, sideband->size);
	buffer_add_u64(buffer, sideband->offset);
	encode_file_identity(sideband, buffer);
	add_name(buffer, sideband->name);
	return start;
}

static size_t encode_comm(const struct sideband *sideband, struct buffer *buffer)
{
	size_t start = record_begin(buffer, PERF_RECORD_COMM,
				    sideband->starts_afresh ? PERF_RECORD_MISC_COMM_EXEC : 0);

	buffer_add_u32(buffer, (uint32_t)sideband->pid);
	buffer_add_u32(buffer, (uint32_t)sideband->tid);
	add_name(buffer, sideband->name);
	return start;
}

static size_t encode_task(const struct sideband *sideband, struct buffer *buffer)
{
	size_t start = record_begin(
		buffer, sideband->kind == SIDEBAND_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
		sideband->starts_afresh ? PERF_RECORD_MISC_FORK_EXEC : 0);

	buffer_add_u32(buffer, (uint32_t)sideband->pid);
	buffer_add_u32(buffer, (uint32_t)sideband->parent_pid);
	buffer_add_u32(buffer, (uint32_t)sideband->tid);
	buffer_add_u32(buffer, (uint32_t)sideband->parent_tid);
	buffer_add_u64(buffer, sideband->time);
	return start;
}

void sideband_encode(const struct sideband *sideband, const struct layout *layout,
		     struct buffer *buffer)
{
	struct trailer trailer = { .pid = sideband->pid,
				   .tid = sideband->tid,
				   .time = sideband->time };
	size_t start = sideband->kind == SIDEBAND_MAPPING ? encode_mapping(sideband, buffer)
		       : sideband->kind == SIDEBAND_COMM  ? encode_comm(sideband, buffer)
							  : encode_task(sideband, buffer);

	record_end(buffer, start, layout, &trailer);
}

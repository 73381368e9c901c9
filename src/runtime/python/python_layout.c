#include "runtime/python/python_layout.h"

#include "runtime/python/python_layouts.h"

enum {
	/* _Py_DebugOffsets begins with a cookie, a version and this flag. */
	FREE_THREADED_AT = 16,
	TABLE_WORDS = 128,
	/* An interpreter is a large struct, and nothing else is. */
	OFFSET_LIMIT = 1 << 20
};

/* Before 3.11 the version is nowhere as a number, and the newest exports tell it. */
static int32_t find_version(const struct runtime_process *process)
{
	const uint64_t number = runtime_export(process, "Py_Version");

	if (number)
		return (int32_t)(runtime_read_word(process, number) >> 16 & 0xffff) - 0x300;
	return runtime_export(process, "PyIter_Send")	  ? 10
	       : runtime_export(process, "PyCMethod_New") ? 9
							  : 8;
}

static bool ask_process(const struct runtime_process *process, struct python_layout *layout)
{
	uint64_t table[TABLE_WORDS];
	int32_t members[sizeof(*layout) / sizeof(int32_t)];

	if (!runtime_read(process, runtime_export(process, "_PyRuntime"), table, sizeof(table)) ||
	    memcmp(table, "xdebugpy", 8) != 0)
		return false;
	memcpy(members, layout, sizeof(members));
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		if (members[i] < TOLD_AT(0))
			continue;
		const uint64_t offset = table[(members[i] - TOLD_AT(0)) / 8];

		if (offset >= OFFSET_LIMIT)
			return false;
		members[i] = (int32_t)offset;
	}
	memcpy(layout, members, sizeof(members));
	layout->is_free_threaded = table[FREE_THREADED_AT / 8] != 0;
	return true;
}

enum attachment python_layout_find(const struct runtime_process *process,
				   struct python_layout *layout)
{
	const int32_t version = find_version(process), oldest = python_layouts->version;

	if (version < oldest)
		return runtime_refuse(process, "its Python is older than 3.%d", oldest);
	if (version - oldest >= (int32_t)COUNT_OF(python_layouts))
		return runtime_refuse(process, "Python 3.%d is newer than this ringtap", version);
	/* Such a build gives every object a longer header. */
	if (runtime_export(process, "_Py_PrintReferences") && version < 13)
		return runtime_refuse(process, "its Python was built with --with-trace-refs");
	*layout = python_layouts[version - oldest];
	if (version >= 13 && !ask_process(process, layout))
		return runtime_refuse(process, "its _Py_DebugOffsets are not those of Python 3.%d",
				      version);
	return ATTACHED;
}

#include "symbol/runtime.h"

const char *runtime_of(const struct address_space *space)
{
	static const struct {
		const char *file;
		bool is_prefix;
		const char *runtime;
	} signs[] = {
		{ "node", false, "node" },	     { "nodejs", false, "node" },
		{ "libnode.so", true, "node" },	     { "libjvm.so", true, "jvm" },
		{ "libcoreclr.so", true, "dotnet" }, { "memfd:doublemapper", true, "dotnet" },
	};

	mapping_tree_for_each(mapping, &space->current)
		for (size_t i = 0; i < COUNT_OF(signs); i++)
			if (signs[i].is_prefix ? starts_with(mapping->binary->name, signs[i].file)
					       : strcmp(mapping->binary->name, signs[i].file) == 0)
				return signs[i].runtime;
	return "";
}

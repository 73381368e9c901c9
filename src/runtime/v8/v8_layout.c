#include "runtime/v8/v8_layout.h"

#include <stdio.h>

static const struct {
	uint32_t major, minor;
	struct v8_layout layout;
} versions[] = {
	/* Node 20 */
	{ 11,
	  3,
	  { .shared_name = 16,
	    .shared_script = 32,
	    .shared_steady_size = 56,
	    .scope_flags = 12,
	    .bytecode_positions = 32,
	    .code_data = 16,
	    .code_positions = 24,
	    .code_flags = 48,
	    .code_size = 56,
	    .shared_index = 6 } },
	/* Node 22 */
	{ 12,
	  4,
	  { .shared_name = 16,
	    .shared_script = 32,
	    .shared_steady_size = 60,
	    .scope_flags = 12,
	    .bytecode_positions = 24,
	    .code_data = 8,
	    .code_positions = 16,
	    .code_flags = 48,
	    .code_size = 52,
	    .shared_index = 6 } },
	/* Node 24 */
	{ 13,
	  6,
	  { .shared_name = 24,
	    .shared_script = 40,
	    .shared_steady_size = 68,
	    .scope_flags = 8,
	    .scope_start = 32,
	    .bytecode_positions = 24,
	    .code_data = 8,
	    .code_positions = 16,
	    .code_flags = 52,
	    .code_size = 56,
	    .safepoint_count = 4,
	    .shared_index = 7 } },
};

/* The `v8dbg_` symbols that all those versions have under one name. */
static const struct {
	const char *name;
	size_t member;
} published[] = {
#define MEMBER(name) offsetof(struct v8_layout, name)
	{ "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", MEMBER(shared_type) },
	{ "type_ScopeInfo__SCOPE_INFO_TYPE", MEMBER(scope_type) },
	{ "type_Script__SCRIPT_TYPE", MEMBER(script_type) },
	{ "type_BytecodeArray__BYTECODE_ARRAY_TYPE", MEMBER(bytecode_type) },
	{ "type_Code__CODE_TYPE", MEMBER(code_type) },
	{ "type_InstructionStream__INSTRUCTION_STREAM_TYPE", MEMBER(stream_type) },
	{ "CodeKindBaseline", MEMBER(baseline_kind) },
	{ "class_JSFunction__shared__SharedFunctionInfo", MEMBER(function_shared) },
	{ "scopeinfo_idx_first_vars", MEMBER(scope_variables) },
	{ "class_BytecodeArray__data__uintptr_t", MEMBER(bytecode_start) },
	{ "class_InstructionStream__instruction_start__uintptr_t", MEMBER(stream_start) },
	{ "DeoptimizationDataLiteralArrayIndex", MEMBER(literals_index) },
	{ "DeoptimizationDataInliningPositionsIndex", MEMBER(inlinings_index) },
#undef MEMBER
};

const struct v8_layout *v8_layout_of_version(uint32_t major, uint32_t minor)
{
	for (size_t i = 0; i < COUNT_OF(versions); i++)
		if (versions[i].major == major && versions[i].minor == minor)
			return &versions[i].layout;
	return NULL;
}

static enum attachment read_constant(const struct runtime_process *process, const char *prefix,
				     const char *name, void *value)
{
	char symbol[96];

	snprintf(symbol, sizeof(symbol), "%s%s", prefix, name);
	const uint64_t address = runtime_export(process, symbol);

	if (!address)
		return runtime_refuse(process, "this build of V8 does not export %s", symbol);
	return runtime_read(process, address, value, sizeof(uint32_t)) ? ATTACHED : ATTACH_LATER;
}

enum attachment v8_layout_read(const struct runtime_process *process, struct v8_layout *layout)
{
	uint32_t major = 0, minor = 0, tagged_size = 0;
	enum attachment result =
		read_constant(process, "_ZN2v88internal7Version", "6major_E", &major)
			?: read_constant(process, "_ZN2v88internal7Version", "6minor_E", &minor);

	if (result != ATTACHED)
		return result;
	const struct v8_layout *known = v8_layout_of_version(major, minor);

	if (!known)
		return runtime_refuse(process, "V8 %u.%u is not supported; use Node 20, 22 or 24",
				      major, minor);
	if (process->architecture->has_link_register)
		return runtime_refuse(process, "V8 is supported only on x86-64");
	*layout = *known;
	result = read_constant(process, "v8dbg_", "TaggedSize", &tagged_size);
	if (result == ATTACHED && tagged_size != V8_WORD)
		return runtime_refuse(process, "V8 with compressed pointers is not supported");
	for (size_t i = 0; result == ATTACHED && i < COUNT_OF(published); i++)
		result = read_constant(process, "v8dbg_", published[i].name,
				       (char *)layout + published[i].member);
	return result;
}

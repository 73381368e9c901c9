#include "runtime/v8/v8_functions.h"

#include <stdio.h>

#include "runtime/v8/v8_strings.h"

/* A ScopeInfo has a few fixed fields, two for each variable, and then those that its flags list. */
enum {
	VARIABLE_COUNT = 24,
	HAS_CLASS_VARIABLE = 1 << 10,
	HAS_NAME = 3 << 12,
	HAS_INFERRED_NAME = 1 << 14,
	/* From so many variables on, one hash table holds their names. */
	MANY_VARIABLES = 75
};

static bool read_scope(struct v8_heap *heap, uint64_t pointer, char name[V8_TEXT_SIZE],
		       int32_t *start)
{
	const struct v8_layout *layout = &heap->layout;
	struct v8_object scope;
	uint64_t tail[4] = { 0 };

	if (!v8_read_typed(heap, pointer, layout->scope_type, &scope))
		return false;
	const uint32_t flags = load_u32(scope.bytes + layout->scope_flags);
	const uint64_t count = (uint32_t)v8_integer(v8_field(&scope, VARIABLE_COUNT));
	const uint64_t skipped = 1 + (uint64_t)layout->scope_variables +
				 (count < MANY_VARIABLES ? count : 1) + count +
				 !!(flags & HAS_CLASS_VARIABLE);
	const size_t inferred = flags & HAS_NAME ? 2 : 0,
		     names = inferred + !!(flags & HAS_INFERRED_NAME);

	if (!v8_read(heap, pointer - 1 + skipped * V8_WORD, tail,
		     (names + !layout->scope_start) * V8_WORD))
		return false;
	const uint64_t position =
		layout->scope_start ? v8_field(&scope, layout->scope_start) : tail[names];

	*start = v8_integer(position);
	return v8_is_integer(position) && v8_string_text(heap, inferred ? tail[0] : 0, name) &&
	       (*name || names == inferred || v8_string_text(heap, tail[inferred], name));
}

struct v8_function *v8_function_read(struct v8_heap *heap, struct map *scripts, uint64_t shared)
{
	const struct v8_layout *layout = &heap->layout;
	struct v8_object object;
	char name[V8_TEXT_SIZE];
	int32_t start;

	if (!v8_read_typed(heap, shared, layout->shared_type, &object) ||
	    !read_scope(heap, v8_field(&object, layout->shared_name), name, &start))
		return NULL;
	const uint64_t holder = v8_field(&object, layout->shared_script);
	/* Under Node 20's inspector, a DebugInfo stands between a function and its script. */
	enum {
		DEBUG_INFO_SHARED = 8,
		DEBUG_INFO_SCRIPT = 24
	};
	const struct v8_script *script = v8_script_find(heap, scripts, holder);

	if (!script && v8_read_field(heap, holder, DEBUG_INFO_SHARED) == shared)
		script = v8_script_find(heap, scripts,
					v8_read_field(heap, holder, DEBUG_INFO_SCRIPT));
	if (!script)
		return NULL;
	const uint32_t first_line = v8_script_line(script, MAX(start, 0));
	const char *slash = strrchr(script->file, '/');

	if (!*name && *script->file && first_line)
		snprintf(name, sizeof(name), "(anonymous %.200s:%u)",
			 slash ? slash + 1 : script->file, first_line);
	else if (!*name)
		snprintf(name, sizeof(name), "(anonymous)");
	const size_t size = sizeof(struct v8_function) + strlen(name) + 1;
	struct v8_function *function = malloc(size);

	if (!shortage_check(heap->process->shortage, function))
		return NULL;
	function->script = script;
	function->first_line = first_line;
	memcpy(function->name, name, strlen(name) + 1);
	heap->cached_size += size;
	return function;
}

uint64_t v8_function_frame(const struct v8_heap *heap, const struct v8_function *function,
			   int32_t position, bool is_compiled)
{
	if (!function)
		return 0;
	return runtime_frame(
		heap->process,
		(struct managed_frame){ .name = function->name,
					.file = function->script->file,
					.first_line = function->first_line,
					.line = v8_script_line(function->script, position),
					.is_compiled = is_compiled });
}

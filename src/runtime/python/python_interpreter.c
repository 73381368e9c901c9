#include "runtime/python/python_interpreter.h"

#include "binary/exports.h"
#include "unwind/tables.h"

/* A smaller one only starts the real interpreter, which is then made of tail calls. */
enum {
	LEAST_SIZE = 4096,
	SIZE_LIMIT = 1 << 20
};

/* A function's other parts are jumped to with its frame in place, unlike those that it tail-calls.
 */
static void try_part(struct image *image, struct python_interpreter *interpreter, uint64_t target)
{
	uint64_t start, size;
	struct row row;

	if (interpreter->count < COUNT_OF(interpreter->parts) &&
	    !python_interpreter_holds(interpreter, target) &&
	    tables_find_row(image, target, &row) && row.frame_value > 8 &&
	    tables_find_function(image, target, &start, &size)) {
		interpreter->parts[interpreter->count].start = start;
		interpreter->parts[interpreter->count++].size = size;
	}
}

bool python_interpreter_find(const struct runtime_process *process,
			     struct python_interpreter *interpreter)
{
	struct code_reader reader = { .code = { process->architecture, process->image, 0 } };
	struct exported function;

	if (!exports_find(process->image, PYTHON_INTERPRETER, &function) ||
	    function.size < LEAST_SIZE || function.size > SIZE_LIMIT)
		return false;
	*interpreter = (struct python_interpreter){ { { function.address, function.size } }, 1 };
	for (uint64_t at = function.address; at - function.address < function.size;) {
		const struct effect effect = code_decode(&reader, at);

		if (effect_jumps(&effect))
			try_part(process->image, interpreter, effect.target);
		at += effect.size;
	}
	return true;
}

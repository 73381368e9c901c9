#include "symbol/symbol_labels.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbol/demangle.h"
#include "symbol/suffix.h"

static const char *text_of_place(struct symbol_labels *labels, uint64_t place, bool in_kernel)
{
	const struct binary *binary = labels->binary;
	char text[320];

	/* Addresses in the kernel differ with each boot, and are nobody else's business. */
	if (in_kernel)
		return intern_text(labels->texts,
				   binary->kind == BINARY_MODULE ? binary->name : "[kernel]");
	/* Nothing tells where its functions begin, and its addresses differ with each run. */
	if (labels->is_generated)
		return intern_text(labels->texts, "[jit]");
	if (binary->kind == BINARY_OTHER)
		return intern_text(labels->texts, binary->name);
	snprintf(text, sizeof(text), "%.255s+0x%" PRIx64, binary->name, place);
	return intern_text(labels->texts, text);
}

/* Go, JITs, stubs and the vDSO give one name to several pieces of one function. */
static bool comes_from_linker(const struct symbol_labels *labels, const char *symbol)
{
	return labels->binary->kind != BINARY_ANONYMOUS && labels->binary->kind != BINARY_VDSO &&
	       !labels->is_go && !ends_with(symbol, "@plt");
}

/* Sets private functions apart by their source file or, where that is unknown, by their place. */
static bool set_apart(struct symbol_labels *labels, const struct function *function,
		      struct description *description)
{
	if (function->unit) {
		description_vary(description, function->unit);
		return (description->file = intern_text(labels->texts, function->unit_name));
	}
	if (suffixes_of(function->name).is_clone)
		return true;
	uint64_t key = hash_bytes(function->name, strlen(function->name));

	if (!map_number(&labels->first_starts, key))
		return map_set_number(&labels->first_starts, key, function->start + 1);
	if (map_number(&labels->first_starts, key) != function->start + 1)
		description_vary(description, function->start);
	return true;
}

static bool make_label(struct symbol_labels *labels, const struct function *function,
		       bool in_kernel, struct symbol_label *label)
{
	const char *symbol = function->name;

	label->identity = NULL;
	/* Go's linker marks functions with the older calling convention. Its own table does not. */
	if (ends_with(symbol, ".abi0")) {
		uint32_t number;

		if (!intern(labels->texts, symbol, strlen(symbol) - strlen(".abi0"), &number))
			return false;
		symbol = intern_at(labels->texts, number);
	}
	if (!*symbol) {
		label->text = text_of_place(labels, function->start, in_kernel);
		label->function = (struct description){ .name = label->text };
		return label->text;
	}
	const bool is_linked = comes_from_linker(labels, symbol);

	if (!describe_symbol(symbol, is_linked, labels->texts, &label->function))
		return false;
	label->text = starts_with(symbol, label->function.name) ? intern_text(labels->texts, symbol)
								: label->function.name;
	/* Rust's private symbols are filed under units that its compiler makes up. */
	return label->text && (!is_linked || demangle_is_rust(symbol) ||
			       set_apart(labels, function, &label->function));
}

struct symbol_label *symbol_labels_find(struct symbol_labels *labels,
					const struct function *function, bool in_kernel)
{
	struct symbol_label *label = map_pointer(&labels->by_start, function->start);

	if (label)
		return label;
	label = arena_allocate(&labels->memory, sizeof(*label));
	return label && make_label(labels, function, in_kernel, label) &&
			       map_set_pointer(&labels->by_start, function->start, label)
		       ? label
		       : NULL;
}

void symbol_labels_release(struct symbol_labels *labels)
{
	map_release(&labels->by_start);
	map_release(&labels->first_starts);
	arena_release(&labels->memory);
}

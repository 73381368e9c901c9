/*
 * Spells the symbols of .NET methods: DOTNET_MARK, the type and the method with their type
 * arguments as the runtime writes them, and the parameters' types without namespaces.
 */
#pragma once

#include "base/buffer.h"
#include "symbol/dotnet_metadata.h"

struct dotnet_speller {
	struct metadata own;
	struct metadata manifest; /* refers to what the compiler took in from other assemblies */
	uint64_t steps_left;	  /* for all symbols together: one for each type and each byte */
	struct buffer symbol;	  /* the last one; empty if the image does not tell all of it */
	bool is_unknown;	  /* some part of the symbol in the making */
};

/* A method without type arguments, by its row. */
void dotnet_spell_definition(struct dotnet_speller *speller, uint32_t row);
/* Steps over ReadyToRun's signature of a method. The cursor fails if its end cannot be found. */
void dotnet_spell_instance(struct dotnet_speller *speller, struct cursor *signature);

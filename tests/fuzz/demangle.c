/* The demanglers of our own: D, OCaml, Ada and Fortran. The input is a symbol. */
#include "fuzz.h"
#include "symbol/ada_units.h"
#include "symbol/demangle_d.h"
#include "symbol/demangle_paths.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *symbol = strndup((const char *)data, size);
	AUTO(buffer_release) struct buffer name = { 0 }, signature = { 0 }, path = { 0 };
	AUTO(ada_units_release) struct ada_units units = { 0 };

	if (demangle_d(symbol, true, &signature) && demangle_d(symbol, false, &name))
		REQUIRE(name.size <= signature.size);
	if (demangle_ocaml(symbol, &path) || demangle_ada(symbol, &path) ||
	    demangle_fortran(symbol, &path))
		REQUIRE(path.size && !memchr(path.bytes, '\0', path.size));
	REQUIRE(!ada_units_own(&units, symbol, NULL));
	REQUIRE(ada_units_note(&units, symbol, size % 2));
	return 0;
}

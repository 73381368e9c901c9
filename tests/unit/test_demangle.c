#include <stdio.h>

#include "base/buffer.h"
#include "symbol/demangle.h"
#include "unit.h"

static char *name_of(const char *symbol)
{
	char *name;

	assert_true(demangle(symbol, &name));
	return name;
}

static void assert_reads_as(const char *symbol, const char *expected)
{
	AUTO_FREE char *name = name_of(symbol);

	assert_string_equal(name ? name : "(none)", expected ? expected : "(none)");
}

static void reads_names_with_any_suffix(void **state)
{
	static const char *const suffixes[] = {
		"", ".cold", ".isra.0", ".part.0.cold", ".constprop.0", ".llvm.8412345"
	};
	static const char *const cases[][2] = {
		{ "_ZN5space5Thing3runEiPKc", "space::Thing::run" },
		{ "_ZNSt6vectorIiSaIiEE9push_backERKi",
		  "std::vector<int, std::allocator<int> >::push_back" },
		{ "_ZZ1fIJicEEvDpT_ENKUlvE_clEv",
		  "f<int, char>(int, char)::{lambda()#1}::operator()" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN4core3ptr23drop_in_place$LT$a..B$GT$17h0123456789abcdefE", NULL },
		{ "_ZN4core3ptr25drop_in_place$LT$a..B$GT$17h0123456789abcdefE",
		  "core::ptr::drop_in_place<a::B>" },
		{ "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
		{ "_RNvCs1FGabc_7mycrate8CFGuard_", "mycrate::CFGuard_" },
		{ "_D2rt3aaA4Impl14findSlotInsertMNgFNaNbNimZPNgSQBsQBs6Bucket",
		  "rt.aaA.Impl.findSlotInsert" },
		{ "_D4shop__T4TillTHAyaiVai43Vbi1ZQv6__ctorMFZv",
		  "shop.Till!(int[immutable(char)[]], '+', true).Till.this" },
		{ "_Dmain", "D main" },
		{ "_D4shop", NULL },
		{ "_DYNAMIC", NULL },
		{ "_ZN4java4lang6String6lengthEJiv", "java.lang.String.length" },
		{ "_ZN4java4lang6String6lengthEv", "java::lang::String::length" },
		{ "camlStdlib__List__map_236", "Stdlib.List.map" },
		{ "camlStdlib__List.map_236", "Stdlib.List.map" },
		{ "camlStdlib__List$add_236", "Stdlib.List.add" },
		{ "camlShop__$2b$21_85", "Shop.+!" },
		{ "camlShop$$$2b$$21_85", "Shop.+!" },
		{ "camlShop__two__words_12", "Shop.two__words" },
		{ "camlShop.count_3_17_code", "Shop.count" },
		{ "camlShop__entry", "Shop.entry" },
		{ "camlShop__sentry", NULL },
		{ "camlShop__count", NULL },
		{ "camlCase_1", NULL },
		{ "caml_apply2", NULL },
		{ "ada:shop__till__count__2Xnb", "shop.till.count" },
		{ "ada:shop__Oadd", "shop.\"+\"" },
		{ "ada:shop__clerkTKB", "shop.clerk" },
		{ "ada:shop___elabb", "shop'Elab_Body" },
		{ "ada:_ada_hello", "hello" },
		{ "shop__count", NULL },
		{ "_ada_hello", NULL },
		{ "__shop_MOD_count", "shop::count" },
		{ "__SHOP_MOD_count", NULL },
		{ "main", NULL },
		{ "_Z", NULL },
		{ "_R", NULL },
		{ "", NULL },
	};
	char symbol[128];

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		for (size_t j = 0; j < COUNT_OF(suffixes); j++) {
			snprintf(symbol, sizeof(symbol), "%s%s", cases[i][0], suffixes[j]);
			assert_reads_as(symbol, cases[i][1]);
		}
	}
}

static void assert_refuses_nest(const char *start, const char *level, const char *end, int depth)
{
	AUTO(buffer_release) struct buffer symbol = { 0 };

	buffer_printf(&symbol, "%s", start);
	for (int i = 0; i < depth; i++)
		buffer_printf(&symbol, "%s", level);
	buffer_printf(&symbol, "%s", end);
	assert_reads_as((char *)symbol.bytes, NULL);
}

static void refuses_deep_nests(void **state)
{
	(void)state;
	for (int depth = 3000; depth < 1000000; depth *= 10) {
		assert_refuses_nest("_Z1fI", "P", "iEvv", depth);
		assert_refuses_nest("_RINvC1a1f", "R", "uE", depth);
	}
}

/* f<A<A<...<int, int>...>>>, where each level names the one below twice. */
static char *demangle_doubling(const char *prefix, int levels)
{
	AUTO(buffer_release) struct buffer symbol = { 0 };

	buffer_printf(&symbol, "_Z1fI%s1AI", prefix);
	for (int i = 0; i < levels; i++)
		buffer_printf(&symbol, "S0_I");
	buffer_printf(&symbol, "iiE");
	for (int i = 1; i <= levels; i++) {
		static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

		buffer_printf(&symbol, "S%c%c_E", digits[i / 36], digits[i % 36]);
	}
	buffer_printf(&symbol, "Evv");
	return name_of((char *)symbol.bytes);
}

static void refuses_endless_work(void **state)
{
	AUTO_FREE char *small = demangle_doubling("", 1);
	AUTO_FREE char *small_pack = demangle_doubling("Dp", 1);

	(void)state;
	assert_string_equal(small, "f<A<A<int, int>, A<int, int> > >");
	assert_non_null(small_pack);
	assert_null(demangle_doubling("", 60));
	assert_null(demangle_doubling("Dp", 60));
	assert_reads_as("_RNvMINvC1a1fFG_EuEu1g", "<()>::g");
	assert_reads_as("_RNvMINvC1a1fFGzzzzzzzzzz_EuEu1g", NULL);
}

static void bounds_the_work_on_d(void **state)
{
	(void)state;
	assert_refuses_nest("_D1fF", "P", "iZv", 3000);
	/* Each level is read again once the innermost has failed. */
	assert_refuses_nest("_D1fF", "S1aF", "", 60);
	assert_reads_as("_D1fFPQbZv", NULL);
	/* Each parameter is a map from the one before to the one before. */
	assert_reads_as("_D1fFHiiHQeQgHQgQiZv", "f");
	assert_refuses_nest("_D1fFHiiHQeQg", "HQgQi", "Zv", 60);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_names_with_any_suffix),
		cmocka_unit_test(refuses_deep_nests),
		cmocka_unit_test(refuses_endless_work),
		cmocka_unit_test(bounds_the_work_on_d),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

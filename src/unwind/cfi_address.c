/* The encodings of addresses in call frame information. */
#include <dwarf.h>

#include "unwind/cfi.h"

uint64_t cfi_read_address(const struct cfi_section *section, struct cursor *cursor,
			  uint8_t encoding)
{
	uint64_t base = 0;

	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		base = section->address + ((uintptr_t)cursor->at - (uintptr_t)section->bytes);
	else if ((encoding & 0x70) == DW_EH_PE_datarel)
		base = section->address;

	/* clang-format off */
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr: return base + (section->is_narrow ? cursor_u32(cursor) : cursor_u64(cursor));
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8: return base + cursor_u64(cursor);
	case DW_EH_PE_udata4: return base + cursor_u32(cursor);
	case DW_EH_PE_sdata4: return base + (uint64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata2: return base + cursor_u16(cursor);
	case DW_EH_PE_sdata2: return base + (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_uleb128: return base + cursor_uleb(cursor);
	case DW_EH_PE_sleb128: return base + (uint64_t)cursor_sleb(cursor);
	default: cursor_fail(cursor); return 0;
	}
	/* clang-format on */
}

/* The ways to list a function. These return false if memory ran out. */
#pragma once

#include "annotation/annotation.h"

/* It adds no line if some of the code, or a disassembler, cannot be had. */
MUST_CHECK bool list_instructions(struct ringtap_annotation *annotation);
MUST_CHECK bool list_source(struct ringtap_annotation *annotation);
/* Leaves out what is far from any cost. */
MUST_CHECK bool fold_lines(struct ringtap_annotation *annotation);
MUST_CHECK bool draw_arrows(struct ringtap_annotation *annotation);
